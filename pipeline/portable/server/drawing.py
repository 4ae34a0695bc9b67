"""Lay an explanation out, for the page and for the terminal."""

import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import east_asian_width, normalize

import regex

from ..answers import Json

ROOTS_ONLY = "The model learnt from whole sentences alone, so the labels below the root are untested."
DECLINED = "No answer: the model is not sure enough."
BLANK = "No answer: there is no text."

_CELL, _GAP, _LEVEL, _MARGIN, _NARROWEST_LEAF = 7.6, 10, 32, 20, 34
# A wider tree has its words slanted, and one of more words is shown only as an outline.
_WIDEST, MOST_WORDS_DRAWN, _SLANTED_CELLS = 880, 40, 16
_MOST_IN_AN_OUTLINE, _DEEPEST_IN_AN_OUTLINE, _DEEPEST_INDENT = 100, 14, 40
_MOST_LABELS, _LEAST_SHOWN = 5, 0.01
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
    marks = classes if max(map(_cells, classes)) <= 3 else map(str, range(1, len(classes) + 1))
    return {
        name: Style(_COLOURS[n % len(_COLOURS)], "#000", mark)
        for n, (name, mark) in enumerate(zip(classes, marks, strict=True))
    }


def _cells(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def tree_layout(why: Json) -> Json:
    """Return each node's place in a drawing of the tree, and the drawing's size.

    Leaves lie in a row at the bottom, and a parent one level above its higher child.
    """
    widths = [max(_NARROWEST_LEAF, _CELL * _cells(token) + _GAP) for token in why["tokens"]]
    slanted, below = sum(widths) > _WIDEST, 0.0
    if slanted:
        widths = [_NARROWEST_LEAF] * len(widths)
        below = 0.75 * _CELL * min(_SLANTED_CELLS, max(map(_cells, why["tokens"])))
    places: list[tuple[float, int]] = []
    right = 0.0
    for width in widths:
        places.append((right + width / 2, 0))
        right += width
    for node in why["tree"][len(places) :]:
        (left_x, left_height), (right_x, right_height) = (places[child] for child in node["children"])
        places.append(((left_x + right_x) / 2, 1 + max(left_height, right_height)))
    top = places[-1][1]
    points = [(round(x, 1), _MARGIN + _LEVEL * (top - height)) for x, height in places]
    size = {"width": round(right + below), "height": round(_LEVEL * (top + 1) + _MARGIN + below)}
    return {"points": points, "slanted": slanted, **size}


def outline(why: Json) -> Iterator[tuple[int, Json]]:
    """Yield the nodes from the root down, each with its depth. Of a large tree, only the longest phrases are kept."""
    lengths = sorted((node["end"] - node["start"] for node in why["tree"]), reverse=True)
    too_short = lengths[_MOST_IN_AN_OUTLINE] if len(lengths) > _MOST_IN_AN_OUTLINE else 0
    waiting = [(0, why["tree"][-1])]
    while waiting:
        depth, node = waiting.pop()
        if node["end"] - node["start"] > too_short:
            yield min(depth, _DEEPEST_IN_AN_OUTLINE), node
            waiting += [(depth + 1, why["tree"][child]) for child in reversed(node["children"])]


def set_aside(why: Json) -> str:
    """Say how a tree model's answer comes from its root, whose labels are more than it answers with."""
    return f"The answer sets {' and '.join(why['set_aside'])} aside and weighs the rest, so the top node may differ."


def shown_labels(why: Json, count: int, given: Sequence[str | None]) -> tuple[list[tuple[str, float]], int, float]:
    """Return the labels that matter, the number of the others, and the probability that is left for those."""
    ranked = sorted(why["probabilities"].items(), key=lambda item: -item[1])
    likely = {label for label, share in ranked[:_MOST_LABELS] if share >= _LEAST_SHOWN or count <= _MOST_LABELS}
    kept = likely | {*given} | {label for label, _ in ranked[:2]}
    shown = [(label, share) for label, share in ranked if label in kept]
    return shown, count - len(shown), max(0.0, 1 - sum(share for _, share in shown))


def parts_of(label: str) -> list[str]:
    """Split a name such as card_not_working where a line may break."""
    return re.split(r"(?<=[_./:-])|(?<=[a-z])(?=[A-Z])", label)


def percent(share: float) -> str:
    return "<0.1%" if share < 0.0005 else ">99.9%" if share >= 0.9995 else f"{share:.1%}"


def shaded(texts: Sequence[str], why: Json, strong: float = 1.0) -> Iterator[list[tuple[str, float]]]:
    """Yield each text in pieces, each with its push from -1 to 1, which takes a weight of at least `strong`.

    A token that cannot be found stays unshaded.
    """
    strongest = max([strong, *map(abs, why["token_weights"])])
    waiting = deque(zip(why["tokens"], why["token_weights"], strict=True))
    for text in texts:
        # A token may differ from the text in case, or in how an accent is stored. `places` leads back to the text.
        characters = [(_plain(found[0]), found.start()) for found in regex.finditer(r"(?s).\p{M}*", text)]
        plain = "".join(character for character, _ in characters)
        places = [*(start for character, start in characters for _ in character), len(text)]
        pieces, done, end = list[tuple[str, float]](), 0, len(plain.rstrip())
        while waiting and done < end:
            token, weight = waiting.popleft()
            if (start := plain.find(token := _plain(token), done)) >= 0:
                pieces.append((text[places[done] : places[start]], 0))
                done = start + len(token)
                pieces.append((text[places[start] : places[done]], round(weight / strongest, 2)))
        yield [*pieces, (text[places[done] :], 0)]


def _plain(text: str) -> str:
    return normalize("NFD", text.casefold()).replace("’", "'")


def other_shares(why: Json) -> list[tuple[str, float]]:
    """Return the parts of the lead beside the listed phrases."""
    parts = {
        "all other phrases": why["other_phrases"],
        "its leaning before it reads a word": why["bias"],
        "the words acting together": why["together"],
    }
    return [(name, share) for name, share in parts.items() if abs(share) >= 0.005]


def odds(lead: float) -> str:
    """Put a lead in log-odds into words, such as "12 times as likely as"."""
    if lead > math.log(10_000):
        return "over 10,000 times as likely as"
    times = math.exp(lead)
    return f"{times:,.0f} times as likely as" if times >= 10 else f"{times:.2g} times as likely as"


def phrase_of(why: Json, node: Json) -> str:
    words = why["tokens"][node["start"] : node["end"]]
    return " ".join(words if len(words) <= 12 else [*words[:6], "...", *words[-5:]])


def explained_label(why: Json) -> str:
    """Return the label that an explanation is about, even if the answer was declined."""
    return str(why.get("chosen") or max(why["probabilities"], key=why["probabilities"].get))


def head_start(why: Json) -> str:
    """Say what lead is enough, if offsets make that other than zero."""
    if abs(needed := why.get("lead_needed", 0)) < 0.005:
        return ""
    return f"The rarer label has a head start, so that its texts are found: a total over {needed:+.2f} is enough."


def phrase_text(phrase: Json) -> str:
    where = "second text" if phrase.get("in_pair") else phrase.get("column")
    return f"{phrase['text']} ({where})" if where else phrase["text"]


def printable(text: str) -> str:
    """Return text that is safe to print, quoted if it has control characters or spaces at either end."""
    return repr(text) if text != text.strip() or re.search(r"[\x00-\x1f\x7f-\x9f]", text) else text


def share_lines(why: Json) -> Iterator[str]:
    yield from (f"{phrase['weight']:+7.2f}  {printable(phrase_text(phrase))}" for phrase in why["phrases"])
    yield from (f"{share:+7.2f}  ({name})" for name, share in other_shares(why))


def lead_lines(why: Json) -> Iterator[str]:
    yield f"What pushes it towards {explained_label(why)!r} (+) or towards {why['runner_up']!r} (-), in log-odds:"
    yield from share_lines(why)
    yield f"{why['lead']:+7.2f}  in all: {odds(why['lead'])} {why['runner_up']!r}"
    yield from filter(None, [head_start(why)])


def tree_lines(why: Json) -> Iterator[str]:
    waiting = [(why["tree"][-1], "", "")]
    while waiting:
        node, branch, indent = waiting.pop()
        yield f"{branch}{printable(phrase_of(why, node))}: {printable(node['label'])} {node['probability']:.0%}"
        indent = indent[: 3 * _DEEPEST_INDENT]
        for child, joint, bar in zip(node["children"][::-1], ("└─ ", "├─ "), ("   ", "│  "), strict=False):
            waiting.append((why["tree"][child], indent + joint, indent + bar))
    if why["set_aside"]:
        yield set_aside(why)
    if not why["phrases_were_labelled"]:
        yield ROOTS_ONLY


def unknown_lines(why: Json, unit: str = "Words") -> Iterator[str]:
    if why["unknown"]:
        yield f"{unit} it has never met: {printable(' '.join(why['unknown']))}"
