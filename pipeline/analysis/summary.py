"""A study's summary: each arm's settings chosen on dev and their test scores, which arms differ, and why."""

from collections import Counter
from itertools import combinations
from pathlib import Path

from pydantic import ValidationError

from ..messages import unknown
from ..storage import DamagedFile, Json, read_json
from ..studies.grid import ENSEMBLE, Grid
from ..studies.stored.results import Results
from ..studies.study import Failure
from ..user_folders.moving import settle
from .arms import EnsembleArm, OwnArm, ScoredArm, TrainedArm, arms_on, best_on_dev
from .comparison import CorrectedJudgement, Matchup, Pair, Standing, corrected, usual_margin, what_would_settle
from .factors.attribution import Attribution, attributions
from .factors.curves import LearningCurve, learning_curves
from .intervals import ALPHA
from .rows import SummaryRow, summary_row
from .searches import SearchSummary, describe_search
from .selection import Selection, overstatements
from .typed import TypedResult

SUMMARY = "summary.json"


class Summary(TypedResult):
    """What a study found: a row for each arm on each corpus, which arms differ, and where their gaps come from.

    Attributes:
        metric: What dev chose by, and what the arms are compared by.
        rows: One for each arm on each corpus. `row.metrics["accuracy"]` has a `mean`, `low`, `high` and `by_seed`.
        pairs: The gap between each two arms on a corpus.
        attribution: The factors' shares of a gap, for each arm with factors.
        learning_curves: The scores by rows a class, if the arms differ in `rows_per_class`.
        selection: How much choosing on test would have overstated.
        failures: The trials that failed, and why.
    """

    grid: str
    description: str
    metric: str
    other_metrics: dict[str, str] = {}  # by corpus, for those that have another
    git_commit: str | None
    failures: list[Failure]
    corpora: dict[str, Json]
    vectors: dict[str, dict[str, Json]]  # by corpus, then by source
    trees: dict[str, dict[str, Json]]  # by corpus, then by kind
    machines: list[Json]
    searches: list[SearchSummary]
    rows: list[SummaryRow]
    pairs: list[Pair]
    attribution: list[Attribution]
    selection: list[Selection]
    learning_curves: list[LearningCurve] = []

    @staticmethod
    def load(path: str | Path) -> "Summary":
        """Read a stored summary, given its summary.json or the results folder that holds it."""
        file = Path(path, SUMMARY) if Path(path).is_dir() else Path(path)
        settle(file.parent)
        try:
            return Summary.model_validate(read_json(file))
        except ValidationError:
            raise DamagedFile(file) from None

    def metric_on(self, corpus: str) -> str:
        """Return the metric that dev chose by on a corpus."""
        return self.other_metrics.get(corpus, self.metric)

    def rows_on(self, corpus: str) -> list[SummaryRow]:
        """Return the rows of one corpus, in the grid's order, with imported arms last."""
        if corpus not in self.corpora:
            raise unknown("corpus", corpus, self.corpora)
        return [row for row in self.rows if row.corpus == corpus]

    def best(self, corpus: str) -> SummaryRow:
        """Return the row of the arm that is best on dev. Another arm may score higher on test."""
        return next(row for row in self.rows_on(corpus) if row.against_best is None)


def summarise(results: Results) -> Summary:
    """Score and compare a study's arms, from its results folder alone."""
    study = results.study
    rows: list[SummaryRow] = []
    pairs: list[Pair] = []
    attribution: list[Attribution] = []
    selection: list[Selection] = []
    curves: list[LearningCurve] = []
    for corpus in study.corpora:
        arms, metric = arms_on(results, corpus), study.metric_on(corpus)
        trained = [arm for arm in arms if isinstance(arm, TrainedArm)]
        # One family holds every pair, so that each has one verdict wherever it is shown.
        matchups = [Matchup.of(a, b, metric) for a, b in combinations(arms, 2)]
        best = best_on_dev([arm for arm in arms if isinstance(arm, OwnArm)])
        is_usual = study.margin == Grid.model_fields["margin"].default
        family = corrected(matchups, usual_margin(metric, best.dev_score) if is_usual else study.margin)
        standings = _standings(matchups, family, best.name)
        rows += [summary_row(arm, standings.get(arm.name), **_facts(arm)) for arm in arms]
        pairs += [Pair(corpus=corpus, **judged.as_json()) for judged in family]
        attribution += (_with_verdict(found, family) for found in attributions(trained, metric))
        selection += overstatements(trained, metric)
        curves += learning_curves(trained, metric)
    machines = [outcome.record["machine"] for outcome in results.outcomes.values()]
    others = {row.corpus: row.metric for row in study.rows if row.metric != study.metric}
    optional: Json = {"other_metrics": others, "learning_curves": curves}
    return Summary(
        **{name: found for name, found in optional.items() if found},
        **study.model_dump(include={"grid", "description", "metric", "git_commit", "failures"}),
        **study.model_dump(include={"vectors", "trees"}),
        corpora={corpus: facts | _rows_counted(results, corpus) for corpus, facts in study.corpora.items()},
        machines=[machine for index, machine in enumerate(machines) if machines.index(machine) == index],
        searches=[describe_search(row) for row in study.rows if row.search],
        rows=rows,
        pairs=pairs,
        attribution=attribution,
        selection=selection,
    )


def _rows_counted(results: Results, corpus: str) -> Json:
    places = results.counted_places(corpus)
    return {} if places is None or len(places) == len(results.test_rows(corpus)) else {"counted_rows": len(places)}


def _facts(arm: ScoredArm) -> Json:
    if isinstance(arm, EnsembleArm):
        return {"model": ENSEMBLE, "folds": arm.members[0].row.folds, "dev_score": arm.dev_score, "members": arm.shares}
    outcomes = arm.choice.outcomes if isinstance(arm, TrainedArm) else []
    warnings = Counter(code for outcome in outcomes for code in outcome.record.get("warnings", ()))
    stopped = arm.row.seeds_stopped if isinstance(arm, TrainedArm) else None
    return {name: fact for name, fact in {"warnings": warnings, "seeds_stopped": stopped}.items() if fact}


def _standings(matchups: list[Matchup], family: list[CorrectedJudgement], best: str) -> dict[str, Standing]:
    """Return each other arm's verdict against the best. Dev names that, since test's best leads by its own luck."""
    unsettled = sum(judged.p is not None and not judged.winner for judged in family)
    level = ALPHA / max(1, unsettled)  # Holm's, for the next to be settled
    standings = {}
    for matchup, judged in zip(matchups, family, strict=True):
        if best in (judged.a, judged.b):
            needed = what_would_settle(matchup.estimate, level) if judged.is_open else {}
            turned = {
                "a": judged.b,
                "b": best,
                "difference": -judged.difference,
                "low": -judged.high,
                "high": -judged.low,
            }
            standing = Standing(**judged.as_json() | (turned if judged.a == best else {}), **needed)
            standings[standing.a] = standing
    return standings


def _with_verdict(found: Attribution, family: list[CorrectedJudgement]) -> Attribution:
    """The whole gap is that of a pair of arms, and so is a lone share. They get that pair's verdict."""
    judged = next(judged for judged in family if {judged.a, judged.b} == {found.start, found.end})
    verdict = {"p": judged.p, "clear": judged.winner is not None}
    shares = [share.model_copy(update=verdict) for share in found.shares] if len(found.shares) == 1 else found.shares
    return found.model_copy(update={"gap": found.gap.model_copy(update=verdict), "shares": shares})
