"""A seeded sample of a stream of texts, in little memory.

It keeps the texts whose hashes are least. So repeats fall together, the order is a shuffle, and a file that gains rows
keeps most of its sample.
"""

import heapq
import unicodedata
from collections.abc import Iterable
from hashlib import blake2b
from typing import Generic, NamedTuple, TypeVar

MOST_TEXTS = 10_000


T = TypeVar("T")


class Lowest(Generic[T]):
    """The first item at each of the lowest places that it is offered."""

    def __init__(self, size: int) -> None:
        self._size, self._items, self._highest = size, dict[int, T](), list[int]()

    def wants(self, place: int) -> bool:
        has_room = len(self._items) < self._size
        return (has_room or (self._size > 0 and place < -self._highest[0])) and place not in self._items

    def add(self, place: int, item: T) -> None:
        self._items[place] = item
        heapq.heappush(self._highest, -place)
        if len(self._items) > self._size:
            del self._items[-heapq.heappop(self._highest)]

    @property
    def items(self) -> list[T]:
        return [self._items[place] for place in sorted(self._items)]


class Drawn(NamedTuple):
    texts: list[str]
    rows: int  # that were offered
    labelled: int  # of those, the ones with a labelled training row's text
    tested: int  # and with a test or dev row's
    is_a_sample: bool  # whether any other different text was passed over


def draw(texts: Iterable[str], labelled: Iterable[str] = (), tested: Iterable[str] = ()) -> Drawn:
    """Return different ones of `texts`, but none of `labelled` or `tested`."""
    is_tested = dict.fromkeys(map(_rank, labelled), False) | dict.fromkeys(map(_rank, tested), True)
    kept, known, rows = Lowest[str](MOST_TEXTS + 1), [0, 0], 0  # one more shows that there are more
    for text in texts:
        rows += 1
        if (rank := _rank(text)) in is_tested:
            known[is_tested[rank]] += 1
        elif kept.wants(rank):
            kept.add(rank, text)
    return Drawn(kept.items[:MOST_TEXTS], rows, known[False], known[True], len(kept.items) > MOST_TEXTS)


def normalised(text: str) -> str:
    """Return what is equal for repeats. `suggest` puts an apostrophe before a text that a spreadsheet would run."""
    return "".join(unicodedata.normalize("NFC", text.removeprefix("'")).casefold().split())


def _rank(text: str) -> int:
    return int.from_bytes(blake2b(normalised(text).encode(errors="replace"), digest_size=8).digest())
