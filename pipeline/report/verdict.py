"""A comparison, and a gap's shares, in plain sentences."""

from ..analysis.comparison import MOST_SEEDS, Judgement
from ..analysis.factors.attribution import Attribution, Effect, Share
from ..metrics.metric import METRICS
from .wording import in_points, listed, margin_of, points, points_of, signed, signed_interval


def verdict(judged: Judgement, seeds_needed: int | None = None, test_rows_needed: int | None = None) -> str:
    """Say which arm is better or, if neither is, what would settle it."""
    if judged.p is None:
        return "No winner: with one seed, seed variance is unknown. Run both arms with at least three seeds."
    gap, margin = (judged.difference, judged.metric, judged.size), margin_of(judged)
    if judged.winner:
        loser = judged.b if judged.winner == judged.a else judged.a
        small = f" That is shown to be under the margin of {margin}." if judged.equivalent else ""
        return f"{judged.winner} is better than {loser}, by {points_of(*gap)}.{small}"
    if judged.equivalent:
        return f"No different: the gap between {judged.a} and {judged.b} is shown to be under {margin}."
    unproven = f" Nor is it shown to be under {margin}." if judged.margin else ""
    remedy = _remedy(seeds_needed, test_rows_needed, judged)
    return f"No winner: the gap of {points(*gap)} is within the noise.{unproven} {remedy}"


def _remedy(seeds: int | None, cases: int | None, judged: Judgement) -> str:
    if seeds:
        return f"More seeds could settle it: about {seeds} would, if the gap holds."
    if cases:
        rows = cases * judged.test_rows / judged.cases
        needed = f"about {int(float(f'{rows:.2g}')):,} test rows, not {judged.test_rows:,}"
        return f"The test split is too small, even for {MOST_SEEDS} seeds: a gap of this size needs {needed}."
    return "Their scores are equal."


def change(share: Share) -> str:
    """Return a factor's change in words, such as "vectors (random to pretrained)"."""
    ends = (level.removeprefix(f"{share.factor}-") for level in (share.start, share.end))
    return f"{share.factor} ({' to '.join(ends)})"


def attribution_sentences(found: Attribution) -> list[str]:
    metric, size = found.metric, found.size

    def measured(estimate: Effect) -> str:
        return f"{signed(estimate.mean, metric, size)} ({signed_interval(estimate, metric, size)})"

    gap = in_points(measured(found.gap), metric)
    whole = f"From {found.start} to {found.end}, {METRICS[metric].title} changes by {gap}"
    shares = sorted(found.shares, key=lambda share: -abs(share.mean))
    parts = "; ".join(f"{change(share)} {measured(share)}" for share in shares)
    sentences = [f"{whole}. Its shares: {parts}." if len(shares) > 1 else f"{whole}."]
    if found.gap.p is None:
        return [*sentences, "With one seed, these intervals leave out seed noise, and nothing was tested."]
    if len(shares) == 1:
        return sentences if shares[0].clear else [f"{whole}, which is within the noise."]
    clear = [share.factor for share in shares if share.clear]
    if len(clear) < len(shares):
        sentences.append(f"Only {listed(clear)} can be told from zero." if clear else "No share can be told from zero.")
    return sentences


def interaction_sentences(found: Attribution) -> list[str]:
    sentences = []
    for pair in (pair for pair in found.interactions if pair.clear):
        first, second = (next(s for s in found.shares if s.factor == factor) for factor in pair.factors)
        more = "more" if pair.mean > 0 else "less"
        gain = points(pair.mean, found.metric, found.size)
        sentences.append(f"Changing {change(first)} gives {gain} {more} after changing {change(second)}.")
    return sentences
