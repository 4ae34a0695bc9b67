"""Long numbers and e-mail addresses. A model forgets those that only one or two texts have.

A hash does not hide them, since every number can be tried, and the pieces of one can be joined again.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

IDENTIFIER = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|[0-9](?:[ ./()-]{0,2}[0-9]){3,}", re.ASCII)
# Not counting copies, since a file may repeat a row, or forward it.
FEWEST_TEXTS = 3
# An identifier in so many wordings is kept even if they are alike: it is an error code in a template, or the like.
_COMMON = 20
_SHARE_OF_A_COPY, _WORDS_OF_A_QUOTATION = 0.7, 6
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")  # unspaced scripts by letter


def originals(texts: Sequence[str]) -> list[int]:
    """Return the places of the texts that count: not those that repeat or pass on another with the same identifier.

    The test is looser than that for folds, since a copy that is missed here gives a card's number away.
    """
    places, having = {text: place for place, text in enumerate(texts)}, defaultdict(list)
    for text in places:
        for identifier in set(IDENTIFIER.findall(text.lower())):
            having[identifier].append(text)
    copies = set[str]()
    for sharing in {tuple(found) for found in having.values() if 1 < len(found) < _COMMON}:
        copies.update(_passed_on(sharing))
    return [place for text, place in places.items() if text not in copies]


def _passed_on(texts: Sequence[str]) -> list[str]:
    """Return the texts that have most words of a shorter one, or several of them in a row."""
    earlier, quoted, found = list[set[str]](), set[tuple[str, ...]](), []
    for text in sorted(texts, key=len):
        # An identifier is one word, since its own parts would make any two short texts alike.
        words = _WORD.findall(IDENTIFIER.sub(" 0 ", text.lower()))
        own, runs = set(words), set(zip(*(words[step:] for step in range(_WORDS_OF_A_QUOTATION)), strict=False))
        if runs & quoted or any(len(own & other) >= _SHARE_OF_A_COPY * len(other) for other in earlier):
            found.append(text)
        earlier.append(own)
        quoted |= runs
    return found
