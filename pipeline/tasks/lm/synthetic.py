"""A synthetic corpus of sentences."""

from collections.abc import Iterator

from ...catalog.drawing import Draws, distinct_rows
from ...corpora.sentences import Sentence

_ANIMALS = ("dog", "cat", "goat", "horse", "bird", "frog")
_LOOKS = ("black", "small", "wet", "old")
_DOINGS = ("see", "follow", "like", "hear")


def agreeing() -> Iterator[Sentence]:
    """Yield sentences whose verb agrees with a subject that is further back than a 5-gram reaches."""

    def draw(draws: Draws) -> Sentence:
        def animal() -> str:
            return f"the {draws.pick(_LOOKS)} {draws.pick(_ANIMALS)}"

        plural, verb = draws.pick((False, True)), draws.pick(_DOINGS)
        subject, verb = (f"{animal()}s", verb) if plural else (animal(), f"{verb}s")
        text = f"{subject} {draws.pick(('near', 'behind'))} {animal()} {verb} {draws.pick(('us', 'you', 'them'))} ."
        return Sentence("", text, len(text.split()) + 1)

    return distinct_rows(draw)
