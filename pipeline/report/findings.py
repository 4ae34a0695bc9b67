"""What a reader should take from a study, in sentences."""

from ..analysis.comparison import Pair, Standing
from ..analysis.intervals import ALPHA
from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..metrics.metric import METRICS
from ..storage import Json
from .curves import many_pairs, other_splits, split_sentences
from .main_table import trained_on
from .verdict import attribution_sentences, interaction_sentences
from .wording import (
    interval,
    listed,
    margin_of,
    mixture,
    points,
    shown,
    signed,
    size_in,
    trial_warnings,
    with_unit,
)

_MOST_NAMED = 6


def findings(summary: Summary, corpus: str) -> list[str]:
    rows = summary.rows_on(corpus)
    designs = [found for found in summary.attribution if found.corpus == corpus]
    others = other_splits(summary, corpus)
    parts = (tell(found) for found in others for tell in (attribution_sentences, interaction_sentences))
    sentences = split_sentences(summary, corpus) + [" ".join(part) for part in parts if part]
    if not designs and any(row.levels for row in rows):
        sentences.append("No gap is split among the factors, since not every combination of them has scores.")
    sentences += [*_standings(summary, corpus), *trial_warnings(rows)]
    sentences += _papers(rows, summary.metric_on(corpus))
    return sentences if designs else sentences + _unequal_data(rows, summary.corpora[corpus])


def _standings(summary: Summary, corpus: str) -> list[str]:
    rows, metric = summary.rows_on(corpus), summary.metric_on(corpus)
    best, size = summary.best(corpus), size_in(rows, metric)
    mean, bounds = with_unit(best.metrics[metric].mean, metric, size), interval(best.metrics[metric], metric, size)
    scored = f"{mean} {METRICS[metric].title} on test (95% interval {bounds})"
    name = f"{best.arm} ({mixture(best.members)})" if best.members else best.arm
    if len(rows) == 1:
        return [f"{name} has {scored}."]
    sentences = [f"{name} is best on dev, and has {scored}."]
    if instead := many_pairs(summary, corpus):
        return sentences + instead
    others = [row.against_best for row in rows if row.against_best]
    others.sort(key=lambda other: -METRICS[metric].merit(other.difference))
    pairs = [pair for pair in summary.pairs if pair.corpus == corpus and pair.p is not None]
    if not (judged := [other for other in others if other.p is not None]):
        unjudged = "With one seed, the luck of training is unknown, so no arm is named better than another."
        return [*sentences, f"It has one seed, so its lead is not judged. {_pairs(pairs, size)}" if pairs else unjudged]

    def with_gaps(group: list[Standing]) -> str:
        return listed([f"{other.a} ({signed(other.difference, metric, size)})" for other in group])

    if ahead := [other for other in judged if other.winner == other.a]:
        sentences[0] += f" Yet on test it is clearly beaten by {with_gaps(ahead)}."
    if behind := [other for other in judged if other.winner == other.b]:
        gaps = f"{shown(abs(behind[0].difference), metric, size)} to {points(behind[-1].difference, metric, size)}"
        named = with_gaps(behind) if len(behind) <= _MOST_NAMED else f"{len(behind)} arms, by {gaps}"
        sentences.append(f"Clearly behind it: {named}.")
    if alike := [other for other in judged if other.equivalent and not other.winner]:
        sentences.append(f"No different from it, to within {margin_of(alike[0])}: {with_gaps(alike)}.")
    if still_open := [other for other in judged if other.is_open]:
        sentences.append(f"Cannot be told from it: {with_gaps(still_open)}. {_remedies(still_open)}")
    if len(pairs) > 2:
        sentences.append(_pairs(pairs, size))
    return sentences


def _remedies(still_open: list[Standing]) -> str:
    by_seeds = [other for other in still_open if other.seeds_needed]
    if not by_seeds:
        return "There are too few test rows to settle that."
    names, seeds = listed([other.a for other in by_seeds]), max(other.seeds_needed or 0 for other in by_seeds)
    rest = "; for the rest the test split is too small" if len(by_seeds) < len(still_open) else ""
    return f"If the gaps hold, up to {seeds} seeds would settle {names}{rest}."


def _pairs(pairs: list[Pair], size: float) -> str:
    clear = [pair for pair in pairs if pair.winner]
    sentence = f"Of all {len(pairs)} pairs of arms, {len(clear) or 'none'} clearly "
    sentence += "differ" if len(clear) > 1 else "differs"
    if 0 < len(clear) <= _MOST_NAMED:
        beats = (
            f"{p.winner} beats {p.b if p.winner == p.a else p.a} by {points(p.difference, p.metric, size)}"
            for p in clear
        )
        sentence += f": {'; '.join(beats)}"
    if near := sum(not pair.winner and pair.p_alone is not None and pair.p_alone < ALPHA for pair in pairs):
        more = " more" if clear else ""
        sentence += f". {near}{more} would if compared alone, but among so many pairs such a gap can be luck"
    return sentence + "."


def _papers(rows: list[SummaryRow], metric: str) -> list[str]:
    if not any(row.published_score(metric) for row in rows) and "accuracy" in rows[0].metrics:
        metric = "accuracy"
    title = METRICS[metric].title
    plural = f"{title[:-1]}ies" if title.endswith("y") else f"scores of {title}"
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


def _unequal_data(rows: list[SummaryRow], corpus: Json) -> list[str]:
    kinds = list(dict.fromkeys(trained_on(row, corpus) for row in rows if row.trained_on))
    if len(kinds) < 2:
        return []
    return [f"The arms learn from different labels ({listed(kinds)}), so a gap between them is not the model's alone."]
