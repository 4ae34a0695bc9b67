"""Why a model gave its answer: what each phrase adds to its `lead`.

That is any one figure of the answer, such as a value, or the log-odds of a label against the runner-up.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .answers import Json
from .inputs import Query
from .text.tokens import spaced_pieces

_PHRASES_SHOWN = 10
# A long text is left out a block of words at a time.
MOST_OMISSIONS, MOST_CHARACTERS_READ = 60, 300_000


class Shares(NamedTuple):
    """The parts of a lead: those of phrases, what the model gives with no words, and what neither accounts for."""

    of_phrases: Iterable[tuple[slice, float]]
    bias: float
    together: float = 0.0

    def times(self, weight: float) -> "Shares":
        scaled = [(span, weight * share) for span, share in self.of_phrases]
        return Shares(scaled, weight * self.bias, weight * self.together)


class Rivals(NamedTuple):
    """The label that is explained and its runner-up, as places among the labels, and what an explanation calls them."""

    first: int
    second: int
    named: Json

    def lead(self, probabilities: np.ndarray) -> np.ndarray:
        scores = np.log(probabilities.astype(float).clip(min=1e-30))
        return scores[:, self.first] - scores[:, self.second]


def explain_by_omission(lead: Callable[[list[Query]], np.ndarray], query: Query, named: Json | None = None) -> Json:
    """Explain any model's answer, by how far its `lead` moves when each word is left out.

    The explanation also has the fields of `named`. Its `tokens` are those of all the row's texts, in turn.
    """
    texts = query.texts_apart
    sides = list(map(spaced_pieces, texts))
    pieces = [piece for side in sides for piece in side]
    bounds = np.cumsum([0, *map(len, sides)]).tolist()
    stretches = list(map(range, bounds, bounds[1:]))

    def without(spans: list[slice]) -> np.ndarray:
        def left(side: range, span: slice) -> str:
            return "".join(pieces[place] for place in side if not span.start <= place < span.stop).strip()

        return lead([query.with_texts([left(side, span) for side in stretches]) for span in spans])

    most = min(MOST_OMISSIONS, max(1, MOST_CHARACTERS_READ // (len(texts) * query.size or 1)))
    why = by_phrase(pieces, "omission", named or {}, omissions(without, stretches, most), joint="")
    if query.inputs:
        names = [column.name for column, side in zip(query.inputs, sides, strict=False) for _ in side]
        why["phrases"] = [phrase | {"column": names[phrase["start"]]} for phrase in why["phrases"]]
    elif len(texts) > 1:
        why["phrases"] = [phrase | {"in_pair": phrase["start"] >= bounds[1]} for phrase in why["phrases"]]
    return why


def omissions(
    without: Callable[[list[slice]], np.ndarray], texts: Sequence[range], most: int = MOST_OMISSIONS
) -> Shares:
    """Return how far the lead falls when each word is left out. `without` gives it with each span left out."""
    spans = []
    for text in texts:
        width = 1 + len(text) // most
        spans += [slice(start, min(start + width, text.stop)) for start in text[::width]]
    whole, bias, *shortened = without([slice(0, 0), slice(0, texts[-1].stop), *spans]).tolist()
    shares = [round(whole - lead, 5) for lead in shortened]
    return Shares(list(zip(spans, shares, strict=True)), bias, whole - bias - sum(shares))


def by_phrase(tokens: list[str], method: str, named: Json, shares: Shares, joint: str = " ") -> Json:
    """Return an explanation. Its `phrases`, `other_phrases`, `bias` and `together` add up to its `lead`."""
    totals: dict[tuple[int, int], float] = defaultdict(float)
    for span, share in shares.of_phrases:
        totals[int(span.start), int(min(span.stop, len(tokens)))] += float(share)
    # A filter may fire on nothing but the padding of an empty text.
    bias = float(shares.bias) + sum(share for (start, end), share in totals.items() if start >= end)
    spans = sorted((span for span in totals if totals[span] and span[0] < span[1]), key=lambda s: -abs(totals[s]))
    by_token = np.zeros(len(tokens))
    for start, end in spans:
        by_token[start:end] += totals[start, end] / (end - start)
    return {
        "tokens": [token.strip() for token in tokens],
        "unknown": [],
        "method": method,
        **named,
        "phrases": [
            {"text": joint.join(tokens[start:end]).strip(), "start": start, "end": end, "weight": totals[start, end]}
            for start, end in spans[:_PHRASES_SHOWN]
        ],
        "other_phrases": sum(totals[span] for span in spans[_PHRASES_SHOWN:]),
        "bias": bias,
        "together": float(shares.together),
        "lead": float(by_token.sum() + bias + shares.together),
        "token_weights": by_token.round(5).tolist(),
    }
