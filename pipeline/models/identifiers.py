"""Long numbers and e-mail addresses. A model forgets those that only one or two texts have.

A hash does not hide them, since every number can be tried, and the pieces of one can be joined again.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

IDENTIFIER = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|[0-9](?:[ ./()-]{0,2}[0-9]){3,}", re.ASCII)
# Not counting copies, since a file may repeat a row, or forward it.
FEWEST_TEXTS = 3
# An identifier in so many wordings is kept even if they are alike: it is an error code in a template, or the like.
_COMMON = 20
_SHARE_OF_A_COPY, _WORDS_OF_A_QUOTATION = 0.7, 6
_AROUND = 100  # characters on each side of an identifier; to compare long texts whole would be slow
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")  # unspaced scripts by letter


def originals(texts: Sequence[str]) -> list[int]:
    """Return the places of the texts that count: not those that repeat or pass on another with the same identifier.

    The test is looser than that for folds, since a copy that is missed here gives a card's number away.
    """
    places, having = {text: place for place, text in enumerate(texts)}, defaultdict[str, dict[int, int]](dict)
    for text, place in places.items():
        for found in IDENTIFIER.finditer(text):
            having[found[0].lower()].setdefault(place, found.start())
    copies = set[int]()
    for identifier, starts in having.items():
        if FEWEST_TEXTS <= len(starts) < _COMMON:
            reach = len(identifier) + _AROUND
            copies.update(_passed_on({of: texts[of][max(0, at - _AROUND) : at + reach] for of, at in starts.items()}))
    return [place for place in places.values() if place not in copies]


def _passed_on(passages: dict[int, str]) -> Iterator[int]:
    """Yield the keys of the passages that have most words of a shorter one, or several of them in a row."""
    earlier, quoted = list[set[str]](), set[tuple[str, ...]]()
    for place in sorted(passages, key=lambda place: len(passages[place])):
        # An identifier is one word, since its own parts would make any two short texts alike.
        words = _WORD.findall(IDENTIFIER.sub(" 0 ", passages[place].lower()))
        own, runs = set(words), set(zip(*(words[step:] for step in range(_WORDS_OF_A_QUOTATION)), strict=False))
        if runs & quoted or any(len(own & other) >= _SHARE_OF_A_COPY * len(other) for other in earlier):
            yield place
        earlier.append(own)
        quoted |= runs
