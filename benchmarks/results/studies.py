"""The studies that are published, and their summaries, which are kept here without any corpus text."""

from pathlib import Path
from typing import Any

from sentlab.pipeline.analysis.arms import arms_on
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.analysis.factors.attribution import Attribution
from sentlab.pipeline.analysis.rows import MetricScore, PublishedScores, SummaryRow, TrainedOn
from sentlab.pipeline.analysis.selection import Selection
from sentlab.pipeline.analysis.summary import summarise
from sentlab.pipeline.analysis.typed import Interval, TypedResult
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import Json, read_json, write_json
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.training.outcome import BUT, NEGATED_NEGATIVE, NEGATED_POSITIVE

SUMMARIES = Path(__file__).with_name("summaries")
OF_PAPERS = ("sst2", "kim-spacy", "kim", "kim-rivals", "socher")
_OF_ENCODERS = ("ten-years",)
_OF_CAUSES = ("attribution", "levers", "vectors", "sequence", "trees", "tagging")
_OF_SEQUENCES = ("lm", "seq2seq", "memory")
_BINS = ("by_ngram_seen", "by_distance")
COMMANDS = {name: f"sentlab tune --grid {name}" for name in (*OF_PAPERS, *_OF_ENCODERS, *_OF_CAUSES, *_OF_SEQUENCES)}
COMMANDS["kim-spacy"] = "sentlab tune --grid kim --vectors spacy:en_core_web_lg"
_AUTOMATIC = "--seeds auto --most-seeds 5"
COMMANDS["sst2"] = f"sentlab tune --grid sst2 {_AUTOMATIC}"
COMMANDS["socher"] = f"sentlab tune --grid socher {_AUTOMATIC}"
COMMANDS["kim-more-seeds"] = f"sentlab tune --grid kim --corpus sst1 --corpus sst2 --corpus trec {_AUTOMATIC}"
PROBES = {NEGATED_POSITIVE: "Negated positive", NEGATED_NEGATIVE: "Negated negative", BUT: "X but Y"}


class Rate(Interval):
    """The share of a probe's cases that an arm got right."""

    leading_keys = ("mean", "sd")

    sd: float | None
    cases: int


class KeptRow(TypedResult):
    """The part of a summary's row that the pages show, and the arm's results on the probes."""

    corpus: str
    arm: str
    seeds: int
    metrics: dict[str, MetricScore]
    published: PublishedScores | None
    trained_on: TrainedOn
    settings: Json
    probes: dict[str, Rate | None]
    bins: list[Json] = []  # its score by the longest n-gram seen, or by distance
    cost: tuple[int, float] | None = None  # its parameters, and the seconds of a trial

    def published_score(self, metric: str) -> float | None:
        return self.published.score(metric) if self.published else None


class KeptPair(TypedResult):
    """Arm `a` minus arm `b`, uncorrected, since each claim corrects over its own corpora."""

    corpus: str
    a: str
    b: str
    difference: float
    low: float
    high: float
    p_alone: float


class KeptSummary(TypedResult):
    """The part of a study's summary that is kept in the repository, and what the study cost."""

    description: str
    git_commit: str | None
    machines: list[Json]
    vectors: dict[str, dict[str, Json]]
    corpora: list[str]
    trials: int
    seconds: float
    rows: list[KeptRow]
    pairs: list[KeptPair]
    attribution: list[Attribution]
    selection: list[Selection]

    def updated_by(self, other: "KeptSummary") -> "KeptSummary":
        """Return this summary with the results of `other`, a run of the same grid, on the corpora that it has."""

        def merged(field: str) -> list[Any]:
            kept = [item for item in getattr(self, field) if item.corpus not in other.corpora]
            return sorted([*kept, *getattr(other, field)], key=lambda item: self.corpora.index(item.corpus))

        return self.model_copy(update={field: merged(field) for field in ("rows", "pairs", "selection")})


def keep(results: Results) -> None:
    study = results.study
    command = (study.command or "").replace("dvc repro  # with grid:", "sentlab tune --grid")
    name = next((name for name in COMMANDS if COMMANDS[name] == command), None)
    if name is None or study.failures:
        raise SentlabError(f"{results.folder} is not a whole run of a command in docs/results; run one as it is")
    write_json(SUMMARIES / f"{name}.json", _kept_summary(results).as_json())


def _kept_summary(results: Results) -> KeptSummary:
    summary = summarise(results)
    diagnosed = [diagnose(arm) for corpus in summary.corpora for arm in arms_on(results, corpus)]
    # A kept row or pair ignores the fields that it does not declare.
    return KeptSummary(
        description=summary.description,
        git_commit=summary.git_commit,
        machines=summary.machines,
        vectors=summary.vectors,
        corpora=list(summary.corpora),
        trials=len(results.outcomes),
        seconds=sum(outcome.record["seconds"] for outcome in results.outcomes.values()),
        rows=[
            KeptRow(**row.as_json(), probes={probe: found.get(probe) for probe in PROBES}, **_details(row, found))
            for row, found in zip(summary.rows, diagnosed, strict=True)
            if row.trained_on
        ],
        pairs=[KeptPair(**pair.as_json()) for pair in summary.pairs],
        attribution=summary.attribution,
        selection=summary.selection,
    )


def _details(row: SummaryRow, diagnosed: Json) -> Json:
    if not row.parameters:
        return {}
    bins: list[Json] = next((diagnosed[name] for name in _BINS if name in diagnosed), [])
    kept = [{key: bin[key] for key in ("from", "below", "mean", "cases")} for bin in bins]
    return {"bins": kept, "cost": (row.parameters.trainable, row.seconds)}


def load_summaries() -> dict[str, KeptSummary]:
    return {name: KeptSummary(**read_json(SUMMARIES / f"{name}.json")) for name in COMMANDS}
