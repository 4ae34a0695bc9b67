"""What a saved model holds of its training rows, for those who would pass it on."""

from typing import Any

from ..training.saving import can_hash_words, reads_words

_NO_WORDS = "It holds no training row, and no list of their words: only weights that were learnt from them."
_HASHES = (
    "It holds no training row, and spells none of their words. It knows words, or pieces of words, by their hashes. "
    "So someone who guesses a name or a phrase can check whether training had it, and by many guesses may piece "
    "words and sentences together."
)
SPELT = "It holds its vocabulary: the words of its training rows, spelt out."
WRITES = "It generates text, so it holds its vocabulary, spelt out, and may repeat passages of its training rows."
_OLDER = "As an earlier sentlab saved it, it spells the words of its training rows; its bundle holds only hashes."
_ROWS = "It also holds every training row, whole or in pieces that fit together."
_PARSER = "Its parser spells the words of the trees that it learnt from."


def what_it_holds(classifier: Any, in_a_bundle: bool = False) -> str:
    """Return a few sentences on what a model's files give away."""
    parts = classifier.parts
    kinds = {_kind(part, is_stored=classifier.folder is not None and not in_a_bundle) for part in parts}
    worst = next(kind for kind in (classifier.spelt_words, _OLDER, _HASHES, _NO_WORDS) if kind in kinds)
    more = [_ROWS for part in parts if part.model.keeps_rows] + [_PARSER for part in parts if part.parser]
    return " ".join(dict.fromkeys([worst, *more]))


def _kind(part: Any, is_stored: bool) -> str:
    if not can_hash_words(model := part.model):
        return part.spelt_words
    if is_stored and model.task.hashed_words is None:
        return _OLDER
    return _HASHES if reads_words(model) or hasattr(model, "terms") else _NO_WORDS
