"""What a reader should take from a study, in sentences."""

from ..analysis.comparison import Pair, Standing
from ..analysis.intervals import ALPHA
from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..messages import counted
from ..metrics import metric as facts
from ..storage import Json
from ..training.outcome import NEGATED_POSITIVE
from .verdict import attribution_sentences, interaction_sentences
from .wording import (
    METRICS,
    interval,
    listed,
    margin_of,
    mixture,
    percent,
    points,
    shown,
    signed,
    trained_on,
    trial_warnings,
    with_unit,
)

_MOST_NAMED = 6


def findings(summary: Summary, corpus: str) -> list[str]:
    rows = summary.rows_on(corpus)
    designs = [found for found in summary.attribution if found.corpus == corpus]
    parts = (tell(found) for found in designs for tell in (attribution_sentences, interaction_sentences))
    sentences = [" ".join(part) for part in parts if part]
    if not designs and any(row.levels for row in rows):
        sentences.append("No gap is split among the factors, since not every combination of them has scores.")
    sentences += [*_standings(summary, corpus), *trial_warnings(rows)]
    return [*sentences, *_papers(rows, summary.metric_on(corpus)), *([] if designs else _unequal_data(rows))]


def _standings(summary: Summary, corpus: str) -> list[str]:
    rows, metric = summary.rows_on(corpus), summary.metric_on(corpus)
    best = summary.best(corpus)
    score = best.metrics[metric]
    scored = f"{with_unit(score.mean, metric)} {METRICS[metric]} on test (95% interval {interval(score, metric)})"
    name = f"{best.arm} ({mixture(best.members)})" if best.members else best.arm
    if len(rows) == 1:
        return [f"{name} has {scored}."]
    sentences = [f"{name} is best on dev, and has {scored}."]
    others = [row.against_best for row in rows if row.against_best]
    others.sort(key=lambda other: -facts.METRICS[metric].merit(other.difference))
    if not (judged := [other for other in others if other.p is not None]):
        unjudged = "With one seed, the luck of training is unknown, so no arm is named better than another."
        pairs = [pair for pair in summary.pairs if pair.corpus == corpus and pair.p is not None]
        return [*sentences, f"It has one seed, so its lead is not judged. {_pairs(pairs)}" if pairs else unjudged]

    def with_gaps(group: list[Standing]) -> str:
        return listed([f"{other.a} ({signed(other.difference, metric)})" for other in group])

    if ahead := [other for other in judged if other.winner == other.a]:
        sentences[0] += f" Yet on test it is clearly beaten by {with_gaps(ahead)}."
    if behind := [other for other in judged if other.winner == other.b]:
        gaps = f"{shown(abs(behind[0].difference), metric)} to {points(behind[-1].difference, metric)}"
        named = with_gaps(behind) if len(behind) <= _MOST_NAMED else f"{len(behind)} arms, by {gaps}"
        sentences.append(f"Clearly behind it: {named}.")
    if alike := [other for other in judged if other.equivalent and not other.winner]:
        sentences.append(f"No different from it, to within {margin_of(alike[0])}: {with_gaps(alike)}.")
    if still_open := [other for other in judged if other.is_open]:
        sentences.append(f"Cannot be told from it: {with_gaps(still_open)}. {_remedies(still_open)}")
    pairs = [pair for pair in summary.pairs if pair.corpus == corpus and pair.p is not None]
    if len(pairs) > 2:
        sentences.append(_pairs(pairs))
    return sentences


def _remedies(still_open: list[Standing]) -> str:
    by_seeds = [other for other in still_open if other.seeds_needed]
    if not by_seeds:
        return "The test split is too small for more seeds to settle that."
    names, seeds = listed([other.a for other in by_seeds]), max(other.seeds_needed or 0 for other in by_seeds)
    rest = "; for the rest the test split is too small" if len(by_seeds) < len(still_open) else ""
    return f"If the gaps hold, up to {seeds} seeds would settle {names}{rest}."


def _pairs(pairs: list[Pair]) -> str:
    clear = [pair for pair in pairs if pair.winner]
    sentence = f"Of all {len(pairs)} pairs of arms, {len(clear) or 'none'} clearly "
    sentence += "differ" if len(clear) > 1 else "differs"
    if 0 < len(clear) <= _MOST_NAMED:
        beats = (
            f"{p.winner} beats {p.b if p.winner == p.a else p.a} by {points(p.difference, p.metric)}" for p in clear
        )
        sentence += f": {'; '.join(beats)}"
    if near := sum(not pair.winner and pair.p_alone is not None and pair.p_alone < ALPHA for pair in pairs):
        more = " more" if clear else ""
        sentence += f". {near}{more} would if compared alone, but among so many pairs such a gap can be luck"
    return sentence + "."


def negation(best: Json, worst: Json) -> str:
    """Say how often "not" changes an answer, given the diagnostics of the arms where it does so most and least."""
    most, least = best[NEGATED_POSITIVE], worst[NEGATED_POSITIVE]
    sentence = (
        f'Negation: putting "not" before a positive phrase, as in "this is not good", turns the answer of '
        f"{best['arm']} negative for {percent(most['mean'])}% of {counted(most['cases'], 'phrase')}"
    )
    return f"{sentence}." if best is worst else f"{sentence}, and that of {worst['arm']} for {percent(least['mean'])}%."


def _papers(rows: list[SummaryRow], metric: str) -> list[str]:
    metric, plural = ("perplexity", "perplexities") if metric == "perplexity" else ("accuracy", "accuracies")
    compared = [(row.arm, row.metrics[metric], theirs) for row in rows if (theirs := row.published_score(metric))]
    if not compared:
        return []
    inside = sum(ours.low <= theirs <= ours.high for _, ours, theirs in compared)
    sentence = f"Published {plural} inside our intervals: {inside} of {len(compared)}."
    for word, outside in {
        "below": [(arm, ours, theirs) for arm, ours, theirs in compared if theirs > ours.high],
        "above": [(arm, ours, theirs) for arm, ours, theirs in compared if theirs < ours.low],
    }.items():
        if outside:
            named = [
                f"{arm} ({shown(ours.mean, metric)} against {shown(theirs, metric)})" for arm, ours, theirs in outside
            ]
            sentence += f" We are {word} the paper for {listed(named)}."
    return [sentence]


def _unequal_data(rows: list[SummaryRow]) -> list[str]:
    kinds = list(dict.fromkeys(trained_on(row.trained_on) for row in rows if row.trained_on))
    if len(kinds) < 2:
        return []
    return [f"The arms learn from different labels ({listed(kinds)}), so a gap between them is not the model's alone."]
