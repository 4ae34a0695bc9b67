"""A seeded sample of a stream of texts, in little memory.

It keeps the texts whose hashes are least. So repeats fall together, the order is a shuffle, and a file that gains rows
keeps most of its sample.
"""

import heapq
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

MOST_TEXTS = 10_000


class Drawn(NamedTuple):
    texts: list[str]
    rows: int  # that were offered
    labelled: int  # of those, the ones with a labelled training row's text
    tested: int  # and with a test or dev row's
    is_a_sample: bool  # whether any other different text was passed over


def draw(texts: Iterable[str], labelled: Iterable[str] = (), tested: Iterable[str] = ()) -> Drawn:
    """Return different ones of `texts`, but none of `labelled` or `tested`."""
    is_tested = dict.fromkeys(map(_rank, labelled), False) | dict.fromkeys(map(_rank, tested), True)
    kept, worst, known, rows, is_a_sample = dict[int, str](), list[int](), [0, 0], 0, False
    for text in texts:
        rows += 1
        if (rank := _rank(text)) in is_tested:
            known[is_tested[rank]] += 1
        elif rank not in kept:
            kept[rank] = text
            if len(kept) <= MOST_TEXTS:
                heapq.heappush(worst, -rank)
            else:
                del kept[-heapq.heappushpop(worst, -rank)]
                is_a_sample = True
    return Drawn([kept[rank] for rank in sorted(kept)], rows, known[False], known[True], is_a_sample)


def _rank(text: str) -> int:
    # `suggest` puts an apostrophe before a text that a spreadsheet would run.
    plain = " ".join(text.removeprefix("'").casefold().split())
    return int.from_bytes(blake2b(plain.encode(errors="replace"), digest_size=8).digest())
