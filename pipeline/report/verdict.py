"""A comparison, and a gap's shares, in plain sentences."""

from sentlab.pipeline.analysis.comparison import MOST_SEEDS
from sentlab.pipeline.report.wording import METRICS, listed, p_text, points, signed, signed_interval
from sentlab.pipeline.storage import Json


def verdict(comparison: Json) -> str:
    a, b, gap = comparison["a"], comparison["b"], comparison["difference"]
    if comparison["p"] is None:
        return "No winner: with one seed, seed variance is unknown. Run both arms with at least three seeds."
    if winner := comparison["winner"]:
        return (
            f"{winner} is better than {b if winner == a else a}, by {points(gap)} of {METRICS[comparison['metric']]}."
        )
    return f"No winner: the gap of {points(gap)} is within the noise. {remedy(comparison)}"


def remedy(comparison: Json) -> str:
    if seeds := comparison["seeds_needed"]:
        return f"More seeds could settle it: about {seeds} would, if the gap holds."
    if rows := comparison["test_rows_needed"]:
        needed = f"about {int(float(f'{rows:.2g}')):,} test rows, not {comparison['cases']:,}"
        return f"The test set is too small, even for {MOST_SEEDS} seeds: a gap of this size needs {needed}."
    return "Their scores are equal."


def comparison_lines(comparison: Json) -> list[str]:
    a, b = comparison["a"], comparison["b"]
    measured = f"{signed(comparison['difference'])} points, 95% interval {signed_interval(comparison)}"
    tested = f"{comparison['cases']:,} test rows of {comparison['corpus']}"
    lines = [
        f"{a} minus {b}, {METRICS[comparison['metric']]} on {tested}:",
        f"  {measured}" + ("" if comparison["p"] is None else f", {p_text(comparison['p'])}"),
        "",
        verdict(comparison),
        "",
        "They differ in:" if comparison["differences"] else "They differ in nothing that sentlab records.",
        *(f"  {found['what']}: {found['a']} against {found['b']}" for found in comparison["differences"]),
    ]
    if comparison["warnings"]:
        lines += ["", *(f"Warning: {warning}" for warning in comparison["warnings"])]
    if comparison["attribution"]:
        found = comparison["attribution"]
        lines += ["", *attribution_sentences(found), *interaction_sentences(found)]
    return lines


def change(share: Json) -> str:
    """Such as "vectors (random to pretrained)"."""
    ends = (share[end].removeprefix(f"{share['factor']}-") for end in ("from", "to"))
    return f"{share['factor']} ({' to '.join(ends)})"


def attribution_sentences(found: Json) -> list[str]:
    def measured(estimate: Json) -> str:
        return f"{signed(estimate['mean'])} ({signed_interval(estimate)})"

    whole = (
        f"From {found['from']} to {found['to']}, {METRICS[found['metric']]} changes by {measured(found['gap'])} points"
    )
    shares = sorted(found["shares"], key=lambda share: -abs(share["mean"]))
    if len(shares) == 1:
        return [whole + ("." if shares[0]["clear"] else ", which is within the noise.")]
    sentences = [f"{whole}. Its shares: " + "; ".join(f"{change(share)} {measured(share)}" for share in shares) + "."]
    if found["gap"]["p"] is None:
        return [*sentences, "With one seed, these intervals leave out seed noise."]
    clear = [share["factor"] for share in shares if share["clear"]]
    if len(clear) < len(shares):
        sentences.append(f"Only {listed(clear)} can be told from zero." if clear else "No share can be told from zero.")
    return sentences


def interaction_sentences(found: Json) -> list[str]:
    sentences = []
    for pair in (pair for pair in found["interactions"] if pair["clear"]):
        first, second = (next(s for s in found["shares"] if s["factor"] == factor) for factor in pair["factors"])
        more = "more" if pair["mean"] > 0 else "less"
        sentences.append(
            f"Changing {change(first)} gives {points(pair['mean'])} {more} after changing {change(second)}."
        )
    return sentences
