"""Spans of characters, as labelling tools write them, and the BIO tags that say the same of words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from ....portable.text.spans import OUTSIDE

Places = list[tuple[int, int]]  # where each word starts and ends

_STARTS, _ENDS = ("start", "start_offset", "start_char"), ("end", "end_offset", "end_char")
_KINDS = ("label", "labels", "type", "entity", "entity_group", "tag")
_HOW_TO_COUNT = "count characters from 0, and let the end be one past the span's last character"


class Span(NamedTuple):
    start: int
    end: int
    kind: str

    def shown(self, text: str) -> str:
        return f"{text[self.start : self.end][:40]!r} ({self.start} to {self.end}, {self.kind})"


def span_of(item: Any) -> Span | None:
    """Return the span in [start, end, label] or in an object with such keys, or None if it is no span."""
    if isinstance(item, dict):
        item = [
            next((item[key] for key in keys if item.get(key) is not None), None) for keys in (_STARTS, _ENDS, _KINDS)
        ]
    if not isinstance(item, list | tuple) or len(item) < 3:
        return None
    start, end, kind = _offset(item[0]), _offset(item[1]), item[2]
    if isinstance(kind, list) and len(kind) == 1:  # Label Studio's
        kind = kind[0]
    if start is None or end is None or not isinstance(kind, str | int) or not str(kind).strip():
        return None
    return Span(start, end, str(kind).strip())


def _offset(value: Any) -> int | None:
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.removeprefix("-").isdecimal() and len(digits) < 12 else None


def given_places(tokens: list[Any], text: str) -> Places | None:
    """Return the places of tokens that have `start` and `end`, as Prodigy's and spaCy's do. Spaces are no words."""
    places: Places = []
    for token in tokens:
        if not isinstance(token, dict):
            return None
        start, end = _offset(token.get("start")), _offset(token.get("end"))
        if start is None or end is None or not (places[-1][1] if places else 0) <= start <= end <= len(text):
            return None
        if text[start:end].strip():
            places.append((start, end))
    return places or None


def tags_of(text: str, places: Places, spans: list[Span]) -> list[str]:
    """Return each word's BIO tag. Raise ValueError, with the cause and the cure, if tags cannot say what spans do."""
    starts, ends = [start for start, _ in places], [end for _, end in places]
    tags, owners = [OUTSIDE] * len(places), dict[int, Span]()
    for span in sorted(set(spans)):
        if not 0 <= span.start < span.end <= len(text):
            raise ValueError(
                f"the span from {span.start} to {span.end} is empty or lies outside the text, which has "
                f"{len(text):,} characters; {_HOW_TO_COUNT}"
            )
        first, stop = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if first >= stop:
            raise ValueError(f"the span {span.shown(text)} holds no word; {_HOW_TO_COUNT}")
        if starts[first] < span.start or ends[stop - 1] > span.end:
            cut = first if starts[first] < span.start else stop - 1
            raise ValueError(
                f"the span {span.shown(text)} cuts the word {text[starts[cut] : ends[cut]][:40]!r}; "
                f"move it to the word's edge ({_HOW_TO_COUNT}), or give lists of `tokens` and `tags`"
            )
        if first in owners:
            raise ValueError(
                f"the spans {owners[first].shown(text)} and {span.shown(text)} overlap; a word has one tag, so keep one"
            )
        tags[first:stop] = [f"B-{span.kind}", *[f"I-{span.kind}"] * (stop - first - 1)]
        owners |= dict.fromkeys(range(first, stop), span)
    return tags


def check_quote(item: Any, span: Span, text: str) -> None:
    """Raise ValueError if a span says what its text is, and its offsets point to another."""

    def letters(written: str) -> str:
        return "".join(written.replace("\\n", " ").casefold().split())  # Label Studio escapes line ends

    quote = item.get("text") if isinstance(item, dict) else None
    if isinstance(quote, str) and quote and letters(quote) != letters(text[span.start : span.end]):
        raise ValueError(f"the span {span.shown(text)} says that its text is {quote[:40]!r}; {_HOW_TO_COUNT}")


def recounted(items: list[Any], text: str) -> list[Any]:
    """Return spans or tokens whose offsets count UTF-16 units, as a browser does, with offsets in characters."""
    units = accumulate((1 + (letter > "\uffff") for letter in text), initial=0)
    places = {unit: place for place, unit in enumerate(units)}

    def moved(value: Any) -> Any:
        return value if (unit := _offset(value)) is None else places.get(unit, -1)

    def with_moved(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: moved(value) if key in (*_STARTS, *_ENDS) else value for key, value in item.items()}
        return [*map(moved, item[:2]), *item[2:]] if isinstance(item, list | tuple) else item

    return list(map(with_moved, items))


def spans_marked(places: Sequence[tuple[int, int]], tags: Sequence[str]) -> list[Span]:
    """Undo `tags_of`."""
    spans: list[Span] = []
    for (start, end), tag in zip(places, tags, strict=True):
        if tag.startswith("B"):
            spans.append(Span(start, end, tag[2:]))
        elif tag != OUTSIDE:
            spans[-1] = spans[-1]._replace(end=end)
    return spans


def split_at_edges(places: Places, spans: list[Span]) -> Places:
    """Return the places with each word split where a span starts or ends inside it."""
    edges = sorted({edge for span in spans for edge in (span.start, span.end)})
    inside = ((start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end) for start, end in places)
    return [part for cuts in inside for part in pairwise(cuts)]
