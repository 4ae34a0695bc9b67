"""A synthetic corpus of translations."""

from collections.abc import Iterator

from ...catalog.drawing import Draws, distinct_rows
from ...corpora.sentences import Sentence

# Each word with its translation into a made-up language.
_ANIMALS = {"dog": "kano", "cat": "miso", "goat": "bela", "horse": "tuvo", "bird": "piri", "frog": "gorun"}
_LOOKS = {"black": "nuk", "small": "tin", "wet": "mol", "old": "sen"}
_DOINGS = {"see": "vidat", "follow": "sekat", "like": "amat", "hear": "odat"}


def translated() -> Iterator[Sentence]:
    """Yield sentences, and their translation into a made-up language with the verb last and adjectives after nouns."""

    def draw(draws: Draws) -> Sentence:
        def animal() -> tuple[str, str]:
            noun, look = draws.pick(list(_ANIMALS)), draws.pick([None, *_LOOKS])
            if look is None:
                return f"the {noun}", _ANIMALS[noun]
            return f"the {look} {noun}", f"{_ANIMALS[noun]} {_LOOKS[look]}"

        subject, verb, other = animal(), draws.pick(list(_DOINGS)), animal()
        return Sentence("", f"{subject[0]} {verb}s {other[0]}", f"{subject[1]} ta {other[1]} {_DOINGS[verb]}")

    return distinct_rows(draw)
