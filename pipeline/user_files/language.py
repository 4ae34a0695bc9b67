"""Tell whether texts are English, by their commonest words."""

import re
from collections.abc import Sequence

_ENGLISH = (
    "the and of that it you my this for with not are have what how can be from they but your why does just would "
    "been there when who where which she his about it's don't i'm at is to i"
)
# Common words of other languages that use the Latin alphabet, none of them common in English.
_OTHER = (
    "der das und ist nicht ich ein eine mit zu den von sie auf für wie le les des est une pas je que qui dans pour "
    "vous et du el los las por una para es como pero mi y lo não com uma os você che il di non sono della het een "
    "van ik niet dat och att det är jag og ikke er på nie się jest na że se bir bu için yang dan tidak ini și "
    "ja ei az és hogy của và không de en un la"
)
_ENGLISH_WORDS, _OTHER_WORDS = frozenset(_ENGLISH.split()), frozenset(_OTHER.split())
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_LEAST_ENGLISH, _MOST_OTHER = 0.25, 0.1
_TEXTS_READ, _CHARACTERS_READ = 2000, 500


def is_english(texts: Sequence[str]) -> bool:
    """Say whether at least a quarter of the texts are clearly English, and at most a tenth clearly something else."""
    leanings = [_leaning(text[:_CHARACTERS_READ].lower()) for text in texts[:: 1 + len(texts) // _TEXTS_READ]]
    english, other = sum(leaning > 0 for leaning in leanings), sum(leaning < 0 for leaning in leanings)
    return english >= _LEAST_ENGLISH * len(leanings) and other <= _MOST_OTHER * len(leanings)


def _leaning(text: str) -> int:
    """Return a number that is above 0 for English, and below 0 for another language."""
    words = _WORD.findall(text)
    letters = "".join(words)
    if sum(not letter.isascii() for letter in letters) > len(letters) / 4:
        return -1
    return sum((word in _ENGLISH_WORDS) - (word in _OTHER_WORDS) for word in words)
