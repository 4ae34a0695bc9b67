"""Compare two arms, of one study or of two."""

from dataclasses import dataclass, replace
from functools import reduce
from html import escape
from pathlib import Path

import numpy as np
from pydantic import field_serializer

from sentlab.pipeline.analysis.arms import TrainedArm, arms_on, find_arm
from sentlab.pipeline.analysis.comparison import Judgement, Matchup, what_would_settle
from sentlab.pipeline.analysis.differences import Difference, differences, warnings
from sentlab.pipeline.analysis.factors.attribution import Attribution, attribute
from sentlab.pipeline.messages import SentlabError, option
from sentlab.pipeline.metrics.metric import METRICS
from sentlab.pipeline.report.verdict import attribution_sentences, interaction_sentences, verdict
from sentlab.pipeline.report.wording import in_points, p_text, signed, signed_interval
from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.user_files.together.grouping import linked


class Comparison(Judgement):
    """Whether arm `a` is better than arm `b`, and every way in which they differ. Print it to read it.

    Attributes:
        difference: The test score of `a` minus that of `b`.
        low: The lower end of the gap's 95% interval.
        high: Its upper end.
        p: The p-value, or None if an arm has only one seed.
        winner: The better arm's name, or None if the gap may be luck.
        equivalent: Whether the gap is shown to be under the margin, or None if no margin was given.
        verdict: The result, in words.
        seeds_needed: If the gap may be luck, the number of seeds that would settle it.
        test_rows_needed: If no number of seeds would, the number of test rows.
        differences: Each way in which the arms differ, such as a setting.
        warnings: The differences that make the comparison unfair.
        attribution: Each factor's share of the gap, if the study crosses the factors in which they differ.
    """

    corpus: str
    attribution: Attribution | None
    seeds_needed: int | None = None
    test_rows_needed: int | None = None
    verdict: str
    differences: list[Difference]
    warnings: list[str]

    @field_serializer("differences")
    def _with_names(self, ways: list[Difference]) -> list[Json]:
        return [way._asdict() for way in ways]

    def __str__(self) -> str:
        gap, bounds = signed(self.difference, self.metric, self.size), signed_interval(self, self.metric, self.size)
        measured = f"{in_points(gap, self.metric)}, 95% interval {bounds}"
        lines = [
            f"{self.a} minus {self.b}, {METRICS[self.metric].title} on {self.test_rows:,} test rows of {self.corpus}:",
            f"  {measured}" if self.p is None else f"  {measured}, {p_text(self.p)}",
            "",
            self.verdict,
            "",
            "They differ in:" if self.differences else "They differ in nothing that sentlab records.",
            *(f"  {way.what}: {way.a} against {way.b}" for way in self.differences),
        ]
        if self.warnings:
            lines += ["", *(f"Warning: {warning}" for warning in self.warnings)]
        if self.attribution:
            lines += ["", *attribution_sentences(self.attribution), *interaction_sentences(self.attribution)]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(str(self))}</pre>'


def compare(
    folder: Path,
    a: str,
    b: str,
    against: Path | None,
    corpus: str | None,
    metric: str | None,
    margin: float | None = None,
) -> Comparison:
    """Compare arm `a` of a results folder with its arm `b`, or with arm `b` of the folder `against`."""
    ours, theirs = Results(folder.resolve()), Results((against or folder).resolve())
    corpus = ours.corpus_named(corpus)
    metric = metric or ours.study.metric_on(corpus)
    # The same rows may go by another name in another study.
    their_corpus = theirs.corpus_named(corpus if len(theirs.study.corpora) > 1 else None)
    if ours.test_rows_hash(corpus) != theirs.test_rows_hash(their_corpus):
        raise SentlabError(
            f"{folder} ({corpus}) and {against} ({their_corpus}) were tested on different rows or labels, "
            "so their scores cannot be paired; run both arms on the same data"
        )
    if ours != theirs:
        ours, theirs = _counting_alike((ours, corpus), (theirs, their_corpus))
    first, second = find_arm(ours, corpus, a), find_arm(theirs, their_corpus, b)
    matchup = Matchup.of(first, second, metric)
    if against and a == b:
        matchup = replace(matchup, b=f"{b} of {against}")
    judged = Judgement(**matchup.judge().as_json(), **(matchup.equivalence(margin) if margin else {}))
    needed = what_would_settle(matchup.estimate) if judged.is_open else {}
    ways = differences(first, second)
    attribution = None
    if ours == theirs and len(ways) > 1 and isinstance(first, TrainedArm) and isinstance(second, TrainedArm):
        trained = [arm for arm in arms_on(ours, corpus) if isinstance(arm, TrainedArm)]
        attribution = attribute(second, first, trained, metric)
    return Comparison(
        **judged.as_json(),
        **needed,
        corpus=corpus,
        attribution=attribution,
        verdict=verdict(judged, **needed),
        differences=ways,
        warnings=warnings(ways),
    )


@dataclass(frozen=True, eq=False)
class _Recounted(Results):
    """Results that count and group their test rows as they are told."""

    places: np.ndarray | None = None
    groups: np.ndarray | None = None

    def counted_places(self, corpus: str) -> np.ndarray | None:
        return self.places

    def test_groups(self, corpus: str) -> np.ndarray | None:
        return self.groups


def _counting_alike(*studies: tuple[Results, str]) -> list[Results]:
    """Count only the rows that both studies count, such as those that are new to both, and join their groups."""
    folders = " and ".join(str(results.folder) for results, _ in studies)
    if len({results.study.corpora[corpus].get("columns", {}).get("group") for results, corpus in studies}) > 1:
        raise SentlabError(f"{folders} group their test rows differently; give both the same {option('group')}")
    groups = [of for results, corpus in studies if (of := results.test_groups(corpus)) is not None]
    places = [of for results, corpus in studies if (of := results.counted_places(corpus)) is not None]
    both = reduce(np.intersect1d, places) if places else None
    if both is not None and not len(both):
        raise SentlabError(f"no test row is new to both {folders}; test both on rows that neither was trained on")
    return [_Recounted(results.folder, None, both, linked(*groups) if groups else None) for results, _ in studies]
