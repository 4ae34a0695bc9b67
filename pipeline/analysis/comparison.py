"""Test whether the difference between two arms is real. See docs/guide/statistics.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from statistics import fmean

from ..messages import SentlabError
from ..metrics.metric import METRICS
from ..metrics.scores import Score
from ..storage import Json
from .arms import ScoredArm
from .intervals import ABOVE, ALPHA, BELOW, Estimate, holm, is_error, size_of
from .typed import TypedResult

# Beyond this, "more seeds" is no help that anyone would take.
MOST_SEEDS = 100


class Judgement(TypedResult):
    """Arm `a`'s test score minus arm `b`'s, with its 95% interval, and the winner if the gap is beyond the noise."""

    a: str
    b: str
    metric: str
    difference: float
    low: float
    high: float
    p: float | None  # None if an arm has one seed, so that its seed noise is unknown
    winner: str | None
    cases: int  # test rows, or groups of them
    grouped_rows: int | None = None  # the test rows, if they outnumber the cases
    margin: float | None = None  # the smallest gap that would matter, if one was given
    equivalent: bool | None = None  # whether the gap is shown to be under that
    size: float | None = None  # of the scores, if they are errors in the label's own unit

    @property
    def test_rows(self) -> int:
        return self.grouped_rows or self.cases

    @property
    def is_open(self) -> bool:
        """Return whether the gap was tested, and is shown neither to be real nor to be too small to matter."""
        return self.p is not None and not self.winner and not self.equivalent


class CorrectedJudgement(Judgement):
    """One of several comparisons: `p` and `winner` have Holm's correction, while `p_alone` and the interval do not."""

    p_alone: float | None


class Pair(CorrectedJudgement):
    """Two arms on one corpus, compared with a correction for testing every pair."""

    leading_keys = ("corpus",)

    corpus: str


class Standing(CorrectedJudgement):
    """An arm, `a`, compared with the arm that is best on dev, `b`."""

    # If the gap is within the noise: the seeds that would settle it or, failing that, the test rows.
    seeds_needed: int | None = None
    test_rows_needed: int | None = None


def contrast(weights: Sequence[float], arms: Sequence[list[Score]]) -> Estimate:
    """Return a weighted sum of arms' scores, taken seed by seed and sentence by sentence."""
    summed = Estimate.of([Score.weighted_sum(weights, seed) for seed in zip(*arms, strict=True)])
    return replace(summed, size=size_of(fmean(seed.value for seed in arm) for arm in arms))


def difference(first: list[Score], second: list[Score]) -> Estimate:
    """Return the first arm's score minus the second's.

    Sentences are always paired. Seeds are paired if both arms have as many; if not, each arm's noise counts in full.
    """
    if len(first) == len(second):
        return contrast([1, -1], [first, second])
    sides = [Estimate.of(scores) for scores in (first, second)]
    pooled = [[Score.mean_of(scores)] for scores in (first, second)]
    return replace(contrast([1, -1], pooled), spreads=sides[0].spreads + sides[1].spreads)


def size_field(estimate: Estimate, metric: str) -> Json:
    """Return the field that tells to how many decimals a gap is shown, if the metric does not."""
    return {"size": estimate.size} if is_error(metric) else {}


def usual_margin(metric: str, score: float) -> float:
    """Return the metric's own margin, in points. That of an error is a percentage of its score."""
    margin = METRICS[metric].margin
    return float(f"{margin * score / 100:.2g}") if is_error(metric) else margin


@dataclass(frozen=True)
class Matchup:
    """The measured gap between two arms, before it is judged."""

    a: str
    b: str
    metric: str
    estimate: Estimate
    seeds_known: bool
    test_rows: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "estimate", self.estimate.by(self.metric))

    @staticmethod
    def of(a: ScoredArm, b: ScoredArm, metric: str) -> "Matchup":
        if len(a.vocabularies | b.vocabularies) > 1:
            raise other_vocabularies(a.name, b.name)
        known = all(arm.has_no_randomness or len(arm.scores) > 1 for arm in (a, b))
        estimate = difference(a.by_seed(metric), b.by_seed(metric))
        return Matchup(a.name, b.name, metric, estimate, known, len(a.predictions[0].rows))

    def p_within(self, points: float) -> float:
        return self.estimate.p_within(points / METRICS[self.metric].scale) if self.seeds_known else 1.0

    def equivalence(self, points: float, p: float | None = None) -> Json:
        """Return a judgement's fields for a margin in points. A corrected p-value takes the place of its own."""
        p = self.p_within(points) if p is None else p
        return {"margin": points / METRICS[self.metric].scale, "equivalent": p < ALPHA}

    def judge(self, p: float | None = None) -> Judgement:
        """Name the winner, if there is one. A corrected p-value, `p`, takes the place of this comparison's own."""
        estimate = self.estimate
        p = (estimate.p_value() if p is None else p) if self.seeds_known else None
        ahead = self.a if METRICS[self.metric].merit(estimate.mean) > 0 else self.b
        winner = ahead if p is not None and p < ALPHA else None
        grouped: Json = {"grouped_rows": self.test_rows} if self.test_rows > estimate.cases else {}
        return Judgement(
            a=self.a,
            b=self.b,
            metric=self.metric,
            difference=estimate.mean,
            low=estimate.mean - estimate.reach(BELOW),
            high=estimate.mean + estimate.reach(ABOVE),
            p=p,
            winner=winner,
            cases=estimate.cases,
            **grouped,
            **size_field(estimate, self.metric),
        )


def other_vocabularies(a: str, b: str) -> SentlabError:
    return SentlabError(
        f"{a} and {b} have different vocabularies, so their perplexities cannot be compared: a model that knows fewer "
        "words has less to guess among; train both on the same rows"
    )


def corrected(matchups: list[Matchup], margin: float | None) -> list[CorrectedJudgement]:
    """Judge comparisons as one family, by Holm's p-values. The intervals stay those of each comparison alone."""
    tested = [matchup for matchup in matchups if matchup.seeds_known]
    alone = {matchup: matchup.estimate.p_value() for matchup in tested}
    differ = dict(zip(tested, holm([alone[matchup] for matchup in tested]), strict=True))
    within = dict(zip(tested, holm([matchup.p_within(margin) for matchup in tested]), strict=True)) if margin else {}
    return [
        CorrectedJudgement(
            **matchup.judge(differ.get(matchup)).as_json(),
            **(matchup.equivalence(margin, within.get(matchup)) if margin else {}),
            p_alone=alone.get(matchup),
        )
        for matchup in matchups
    ]


def what_would_settle(estimate: Estimate, alpha: float = ALPHA) -> Json:
    """Return how many seeds or, failing that, test rows would settle a gap, if it and the noise stay as they are."""
    gap, side = abs(estimate.mean), estimate.side_of_zero
    for seeds in range(max(2, *(seeds + 1 for _, seeds in estimate.spreads), 2), MOST_SEEDS + 1):
        more = replace(estimate, spreads=tuple((sd, seeds) for sd, _ in estimate.spreads))
        if more.reach(side, alpha) < gap:
            return {"seeds_needed": seeds, "test_rows_needed": None}
    if gap <= 1e-9 * estimate.row_worth:
        return {"seeds_needed": None, "test_rows_needed": None}
    sample = replace(estimate, spreads=()).reach(side, alpha)
    # Seed noise never quite vanishes, so the test set's margin must leave it some room.
    return {"seeds_needed": None, "test_rows_needed": ceil(estimate.cases * (1.2 * max(sample, gap) / gap) ** 2)}
