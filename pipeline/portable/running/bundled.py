"""The model in a bundle. It answers as the saved model that it was made from does."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..answers import (
    Narrowing,
    labellings,
    places_between_spaces,
    predictions,
    refuse_narrowing,
    taggings,
    unless_blank,
)
from ..errors import SentlabError
from ..explanations import Rivals, explain_by_omission, explain_likeliest_label
from ..inputs import as_checked_text, as_flat, check_pair, checked_words, in_batches
from ..pooling import by_rule, by_slope_and_shifts, together
from ..tasks import MULTI_LABEL, TAGS
from ..text.tokens import as_word, word_places
from .files import Files, Json
from .parts import TEXT_PARTS
from .taggers import TAGGERS

_ROWS_AT_ONCE = 500


class Bundled:
    """A bundle's model, which any number of threads may use at once.

    Args:
        folder: The bundle.
        threads: How many to run its networks on. Default: OMP_NUM_THREADS, or one for each core, up to 8.
    """

    def __init__(self, folder: str | PathLike[str], threads: int | None = None) -> None:
        files = Files(Path(folder), threads)
        self.about: Json = files.about
        self.description: Json = self.about["description"]
        self.labels, self.task, self.paired = (self.description[key] for key in ("labels", "task", "paired"))
        self.rule: Json = self.about["rule"] or {}
        self._parts = [(TEXT_PARTS | TAGGERS)[part["kind"]](part, files) for part in self.about["parts"]]

    def __deepcopy__(self, _: object) -> "Bundled":
        return self  # since it never changes

    def predict(
        self,
        texts: str | Iterable[Any],
        *,
        pair: Any = None,
        min_confidence: float | None = None,
        top: int | None = None,
    ) -> Any:
        """Return an answer for one text, or a list of them for several.

        Args:
            texts: A text, or an iterable of them. A tagger also takes lists of words in place of texts.
            pair: For a model of pairs: the second text, or an iterable of them.
            min_confidence: Decline an answer whose probability is lower than this. Its `label` is then None.
            top: Keep only so many of the `probabilities`, the answer's and then the likeliest.
        """
        if isinstance(texts, str):
            pair = None if pair is None else [pair]
            return self.predict([texts], pair=pair, min_confidence=min_confidence, top=top)[0]
        narrow = self.narrowing(min_confidence, top).apply
        check_pair(pair, self.paired)
        check = checked_words if self.task == TAGS else as_checked_text
        sides = [
            [check(text, n) for n, text in enumerate(_listed(side), 1)] for side in [texts, pair][: 1 + self.paired]
        ]
        if len(sides[0]) != len(sides[-1]):
            raise SentlabError(
                f"there are {len(sides[0]):,} texts, but `pair` has {len(sides[1]):,}; give each text one"
            )
        batches = in_batches(zip(*sides, strict=True), lambda row: sum(map(len, row)), _ROWS_AT_ONCE)
        return [narrow(found) for batch in batches for found in self._answers(*map(list, zip(*batch, strict=True)))]

    def narrowing(self, min_confidence: float | None, top: int | None) -> Narrowing:
        if self.task == TAGS:
            refuse_narrowing("a tagger", min_confidence, top)
        return Narrowing(min_confidence, top)

    def explain(
        self, text: str, *, pair: str | None = None, min_confidence: float | None = None, top: int | None = None
    ) -> Json:
        """Return what `predict` does, with the `phrases` whose absence would change the answer most."""
        narrow = self.narrowing(min_confidence, top).apply
        (answer,) = self.predict([text], pair=None if pair is None else [pair])
        if self.task == TAGS:
            unknown = (word for word in answer.tokens if as_word(word) not in self._parts[0].numbers)
            return answer._asdict() | {"unknown": list(dict.fromkeys(unknown))}
        texts = [as_checked_text(side, 1) for side in (text, pair) if side is not None]
        if self.task == MULTI_LABEL:
            why = explain_likeliest_label(self.probabilities, texts[0], self.labels, answer.probabilities)
        else:
            why = explain_by_omission(self.probabilities, texts, Rivals.among(answer.probabilities, self.rule))
        return narrow(answer)._asdict() | why

    def outputs(self, texts: list[str], pairs: list[str] | None = None) -> np.ndarray:
        """Return its parts' outputs, pooled. If it has a rule, that has yet to calibrate them."""
        return together([part.predict(texts, pairs) for part in self._parts], self.about["weights"], self.task)

    def probabilities(self, texts: list[str], pairs: list[str] | None = None) -> np.ndarray:
        calibrate = by_rule if self.task == MULTI_LABEL else by_slope_and_shifts
        return calibrate(self.outputs(texts, pairs), self.rule)

    def _answers(self, texts: list[Any], pairs: list[Any] | None = None) -> Sequence[Any]:
        if self.task == TAGS:
            return self._tagged(texts)
        rows = self.probabilities(texts, pairs)
        if self.task == MULTI_LABEL:
            return unless_blank(labellings(rows, self.labels, self.rule["thresholds"]), texts, pairs)
        return unless_blank(predictions(rows, self.labels, self.rule), texts, pairs)

    def _tagged(self, given: list[str | list[str]]) -> Sequence[Any]:
        (tagger,) = self._parts
        texts, places, tagged = [], [], []
        for text in given:
            if isinstance(text, str):
                at = word_places(text, tagger.about["tokeniser"], tagger.numbers)
            else:
                text, at = " ".join(text), places_between_spaces(text)
            texts.append(text)
            places.append(at)
            tagged.append(tagger.tag([as_word(text[start:end]) for start, end in at]) if at else np.zeros(0, np.int64))
        return list(taggings(texts, places, tagged, self.labels))


def _listed(texts: Any) -> Iterable[Any]:
    # Going through any of these would give its letters or its columns' names, and those would get answers.
    if isinstance(texts, str | Mapping) or hasattr(texts, "columns"):
        raise SentlabError(f"give a list of texts, or one column of a table, and not a {type(texts).__name__}")
    return as_flat(texts)
