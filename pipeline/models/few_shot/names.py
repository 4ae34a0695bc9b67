"""What the classes' names mean, and where the encoders put them."""

import re
from collections.abc import Sequence

import numpy as np

from ...portable.pooling import softmax
from ...portable.ridge.features import Encode

_TEMPLATES = ("{}", "This is about {}.")
# Only a whole name is spelt out, since POS in a longer one may be a point of sale.
_SHORT_FORMS = {
    **{"neg": "negative", "pos": "positive", "neu": "neutral", "subj": "subjective", "obj": "objective"},
    **{"loc": "location", "org": "organisation", "num": "number", "desc": "description", "abbr": "abbreviation"},
}
_SAY_NOTHING = {"label", "class", "category", "cluster", "group", "topic", "type"}
_ANSWERS = {"yes", "no", "true", "false"}  # to a question that the file does not give, unless they are among intents
_THE_REST = re.compile(r"others?|misc(ellaneous)?|unknown|none(\sof\s.*)?|(some|any)thing\selse|out\sof\sscope")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W\d_]{2,}|[^\W\d_a-z]")  # one letter can be a word, but not in English
# For the test of the names: a cautious temperature, and the share of labels that they may get wrong in any way.
_SHARPNESS, _STRAY_SHARE = 8, 0.1
_LOG_ODDS_THAT_NAMES_HELP = 2


def meanings_of(names: Sequence[str], descriptions: Sequence[str]) -> list[str]:
    """Return each class in plain words, or "" if its name says nothing of its texts, as `0` and `other` do."""
    plain = list(map(_in_words, names))
    empty = _SAY_NOTHING | (_ANSWERS if len({*plain} - _ANSWERS) < 2 else set())
    plain = [words if set(_WORD.findall(words)) - empty else "" for words in plain]
    return [
        "" if is_the_rest(name, described) else " ".join(described.split()) or words
        for name, words, described in zip(names, plain, descriptions, strict=True)
    ]


def is_the_rest(name: str, description: str) -> bool:
    return bool(_THE_REST.fullmatch(_in_words(description.strip() or name)))


def _in_words(name: str) -> str:
    words = " ".join(re.sub(r"[_./:|-]", " ", _CAMEL_HUMP.sub(" ", name)).lower().split())
    return _SHORT_FORMS.get(words, words)


def sentences_about(meaning: str) -> list[str]:
    return [template.format(meaning) for template in _TEMPLATES]


def name_directions(encoders: Sequence[Encode], meanings: Sequence[str]) -> np.ndarray:
    """Return what sets each name apart from the others, with the encoders side by side as in `Placed`."""
    sentences = [sentence for meaning in meanings for sentence in sentences_about(meaning)]
    by_template = (encode(sentences)[:, 0].reshape(len(meanings), len(_TEMPLATES), -1) for encode in encoders)
    return _unit(np.hstack([_unit(_unit(vectors - vectors.mean(axis=0)).sum(axis=1)) for vectors in by_template]))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6)


def are_contradicted(scores: np.ndarray, targets: np.ndarray) -> bool:
    """Say whether the names' scores explain the labels so much worse than a blind guess that they are not to be used.

    Both have a column for each class that has a name.
    """
    chances = (1 - _STRAY_SHARE) * softmax(_SHARPNESS * scores)[0] * scores.shape[1] + _STRAY_SHARE
    return float(np.log(chances[targets > 0]).sum()) < -_LOG_ODDS_THAT_NAMES_HELP
