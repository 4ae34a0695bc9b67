"""Why a model gave its answer: what each phrase adds to the answer's lead over the runner-up, in log-odds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .pooling import standings
from .text.tokens import spaced_pieces

Json = dict[str, Any]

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

    @staticmethod
    def among(probabilities: Mapping[str, float], rule: Mapping[str, Any]) -> "Rivals":
        ranking = np.argsort(-standings(np.array([*probabilities.values()]), rule), kind="stable")
        labels, (first, second) = list(probabilities), ranking[:2].tolist()
        named: Json = {"runner_up": labels[second]}
        if rule:  # then the probabilities do not tell which label it is, nor why a lead under zero may do
            named |= {"chosen": labels[first], "lead_needed": rule["offsets"][second] - rule["offsets"][first]}
        return Rivals(first, second, named)


def explain_by_omission(predict: Callable[..., np.ndarray], texts: Sequence[str], rivals: Rivals) -> Json:
    """Explain any model's answer to a text or a pair, by leaving out each word in turn.

    `predict` takes a list of variants for each of `texts`. For a pair, `tokens` has those of both.
    """
    sides = list(map(spaced_pieces, texts))
    pieces = [piece for side in sides for piece in side]
    bounds = np.cumsum([0, *map(len, sides)]).tolist()
    stretches = list(map(range, bounds, bounds[1:]))

    def without(spans: list[slice]) -> np.ndarray:
        def left(side: range, span: slice) -> str:
            return "".join(pieces[place] for place in side if not span.start <= place < span.stop).strip()

        return predict(*([left(side, span) for span in spans] for side in stretches))

    most = min(MOST_OMISSIONS, max(1, MOST_CHARACTERS_READ // (len(texts) * sum(map(len, texts)) or 1)))
    why = by_phrase(pieces, "omission", rivals, omissions(without, stretches, rivals, most), joint="")
    if len(texts) > 1:
        why["phrases"] = [phrase | {"in_pair": phrase["start"] >= bounds[1]} for phrase in why["phrases"]]
    return why


def explain_likeliest_label(
    predict: Callable[[list[str]], np.ndarray], text: str, labels: Sequence[str], probabilities: dict[str, float]
) -> Json:
    """Explain a model of several labels, by what speaks for and against the likeliest."""
    label = max(probabilities, key=probabilities.__getitem__)

    def holds_or_not(texts: list[str]) -> np.ndarray:
        holds = predict(texts)[:, labels.index(label)]
        return np.column_stack([holds, 1 - holds])

    return explain_by_omission(holds_or_not, [text], Rivals(0, 1, {"runner_up": f"not {label}"}))


def omissions(
    without: Callable[[list[slice]], np.ndarray],
    texts: Sequence[range],
    rivals: Rivals,
    most: int = MOST_OMISSIONS,
) -> Shares:
    """Return how far the lead falls when each word is left out. `without` answers with each span left out."""
    spans = []
    for text in texts:
        width = 1 + len(text) // most
        spans += [slice(start, min(start + width, text.stop)) for start in text[::width]]
    scores = np.log(without([slice(0, 0), slice(0, texts[-1].stop), *spans]).astype(float).clip(min=1e-30))
    whole, bias, *shortened = (scores[:, rivals.first] - scores[:, rivals.second]).tolist()
    shares = [round(whole - lead, 5) for lead in shortened]
    return Shares(list(zip(spans, shares, strict=True)), bias, whole - bias - sum(shares))


def by_phrase(tokens: list[str], method: str, rivals: Rivals, shares: Shares, joint: str = " ") -> Json:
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
        **rivals.named,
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
