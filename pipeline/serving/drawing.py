"""Lay an explanation out, for the terminal and for the page."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from sentlab.pipeline.report.wording import printable
from sentlab.pipeline.storage import Json
from sentlab.pipeline.vectors.written_words import END, MARKERS

METHODS = {
    "filters": "what the filters that fired on each phrase add to",
    "weights": "what each n-gram's weights add to",
    "omission": "how far leaving each word out would lower",
}
ROOTS_ONLY = "The model learnt from whole sentences alone, so the labels below the root are untested."
DECLINED = "No answer: the model is not sure enough."

_CELL, _GAP, _LEVEL, _MARGIN = 8.4, 14, 52, 26
_NARROWEST_LEAF = 46
_DEEPEST_INDENT = 40
# Colours that stay apart under colour blindness, with a mark for those who cannot rely on them.
_SENTIMENTS = {
    "very negative": ("#b2182b", "#fff", "−−"),
    "negative": ("#f4a582", "#000", "−"),
    "neutral": ("#ececec", "#000", "0"),
    "positive": ("#92c5de", "#000", "+"),
    "very positive": ("#2166ac", "#fff", "++"),
}
_COLOURS = ("#92c5de", "#f4a582", "#a6dba0", "#fee08b", "#d4b9da", "#d9d9d9", "#80cdc1", "#dfc27d")


class Style(NamedTuple):
    fill: str
    ink: str
    mark: str


def styles(classes: list[str]) -> dict[str, Style]:
    if all(name in _SENTIMENTS for name in classes):
        return {name: Style(*_SENTIMENTS[name]) for name in classes}
    marks = classes if max(map(cell_len, classes)) <= 3 else map(str, range(1, len(classes) + 1))
    return {
        name: Style(_COLOURS[n % len(_COLOURS)], "#000", mark)
        for n, (name, mark) in enumerate(zip(classes, marks, strict=True))
    }


def tree_layout(why: Json) -> Json:
    """Return each node's place in a drawing of the tree, and the drawing's size.

    Leaves lie in a row at the bottom, and a parent one level above its higher child.
    """
    places: list[tuple[float, int]] = []
    right = 0.0
    for token in why["tokens"]:
        width = max(_NARROWEST_LEAF, _CELL * cell_len(token) + _GAP)
        places.append((right + width / 2, 0))
        right += width
    for node in why["tree"][len(places) :]:
        (left_x, left_height), (right_x, right_height) = (places[child] for child in node["children"])
        places.append(((left_x + right_x) / 2, 1 + max(left_height, right_height)))
    top = places[-1][1]
    points = [(round(x, 1), _MARGIN + _LEVEL * (top - height)) for x, height in places]
    return {"points": points, "width": round(right), "height": _LEVEL * (top + 1) + _MARGIN}


def phrase_of(why: Json, node: Json) -> str:
    words = why["tokens"][node["start"] : node["end"]]
    return " ".join(words if len(words) <= 12 else [*words[:6], "...", *words[-5:]])


def likeliest(why: Json) -> str:
    """Return the label that an explanation is about, even if the answer was declined."""
    return str(max(why["probabilities"], key=why["probabilities"].get))


def phrase_text(phrase: Json) -> str:
    return f"{phrase['text']} (second text)" if phrase.get("in_pair") else phrase["text"]


def marked_text(text: str, spans: list[Json]) -> Iterator[tuple[str, str | None]]:
    """Yield a text in pieces, each with the label of its span, or None between spans."""
    done = 0
    for span in spans:
        yield text[done : span["start"]], None
        yield span["text"], span["label"]
        done = span["end"]
    yield text[done:], None


def hue(kinds: Sequence[str], kind: str) -> int:
    """Return a colour's angle that is far from those of the kind's neighbours in the list."""
    return round(205 + 137.5 * kinds.index(kind)) % 360


def explanation_lines(text: str, why: Json) -> Iterator[str]:
    yield printable(text)
    if "spans" in why:
        yield from (f"  {printable(span['label'])}: {printable(span['text'])}" for span in why["spans"])
    elif "log_probability" in why:
        yield from (f"  {share:8.2%}  {printable(token)}" for token, share in token_shares(why))
        yield "  Likeliest next: " + ", ".join(
            f"{printable(word)} {share:.0%}" for word, share in why["next_words"].items()
        )
    elif "output" in why:
        yield f"  {printable(why['output'])}"
        yield from _attention_lines(why["attention"]) if "attention" in why else ()
    else:
        yield from _answer_lines(why)
    if why["unknown"]:
        unit = "Characters" if "output" in why else "Words"
        yield f"  {unit} it has never met: {printable(' '.join(why['unknown']))}"


def token_shares(why: Json) -> list[tuple[str, float]]:
    """Return each token of a language model's answer, and then the end marker, with its probability."""
    return list(zip([*why["tokens"], MARKERS[END]], map(math.exp, why["log_probabilities"]), strict=True))


def _attention_lines(attention: Json) -> Iterator[str]:
    for piece, weights in zip(attention["output"], attention["weights"], strict=True):
        most = max(range(len(weights)), key=weights.__getitem__)
        looked_at = attention["source"][most].strip() or "(space)"
        yield f"    {printable(piece.strip()) or '(space)'} looks most at {printable(looked_at)} ({weights[most]:.0%})"


def _answer_lines(why: Json) -> Iterator[str]:
    ranked = sorted(why["probabilities"].items(), key=lambda item: -item[1])[:5]
    yield "  " + ", ".join(f"{printable(label)} {probability:.1%}" for label, probability in ranked)
    if "labels" in why:
        yield f"  Given: {printable(', '.join(why['labels'])) or 'no label'}"
    elif why["label"] is None:
        yield f"  {DECLINED}"
    if "tree" in why:
        yield from _tree_lines(why)
        if not why["phrases_were_labelled"]:
            yield f"  {ROOTS_ONLY}"
    elif why["phrases"]:
        yield f"  {METHODS[why['method']].capitalize()} the log-odds of {likeliest(why)!r} over {why['runner_up']!r}:"
        yield from (f"  {phrase['weight']:+7.2f}  {printable(phrase_text(phrase))}" for phrase in why["phrases"])
        if why["other_phrases"]:
            yield f"  {why['other_phrases']:+7.2f}  (all others)"


def _tree_lines(why: Json) -> Iterator[str]:
    waiting = [(why["tree"][-1], "", "")]
    while waiting:
        node, branch, indent = waiting.pop()
        yield f"  {branch}{printable(phrase_of(why, node))}: {printable(node['label'])} {node['probability']:.0%}"
        indent = indent[: 3 * _DEEPEST_INDENT]
        for child, joint, bar in zip(node["children"][::-1], ("└─ ", "├─ "), ("   ", "│  "), strict=False):
            waiting.append((why["tree"][child], indent + joint, indent + bar))
