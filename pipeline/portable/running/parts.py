"""The models of a bundle that answer whole texts. Each gives one output for each text or pair."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs import Query
from ..pooling import as_values, sigmoid, softmax
from ..ridge.blocks import Blocks, Rows
from ..tasks import Emits, Input, task_named
from ..text import pairs
from ..text.hashing import UNKNOWN, HashedTerms
from ..text.ngrams import occurrences, presence
from ..text.sparse import Sparse
from ..text.terms import Terms
from ..text.tokens import TOKENISERS
from ..text.windows import Windows, unit_means
from .encoder import Encoder
from .files import Files, Json

Texts = list[str]
# From a row of scores for each text, and the part's arrays, to what its model emits.
_HEADS: dict[Emits, Callable[[np.ndarray, dict[str, np.ndarray]], np.ndarray]] = {
    Emits.CLASSES: lambda scores, arrays: softmax(scores)[0],
    Emits.FLAGS: lambda scores, arrays: sigmoid(scores),
    Emits.VALUES: lambda scores, arrays: as_values(scores, arrays["output_head.unit"]),
}


class BundledPart:
    """One trained model. `about` is its entry in bundle.json."""

    def __init__(self, about: Json, files: Files) -> None:
        self.about, self.arrays, self.tokeniser = about, files.arrays(about["name"]), about["tokeniser"]
        self.emits = task_named(files.about["description"]["task"]).emits
        self.load(files)

    def load(self, files: Files) -> None:
        """Open whatever it needs beside its arrays."""

    @cached_property
    def known(self) -> HashedTerms:
        """The words that it knows."""
        if "words.json" in self.arrays:  # bundled before words were hashed
            return HashedTerms.of(json.loads(self.arrays["words.json"].tobytes()))
        return HashedTerms.from_weights(self.arrays, "words")

    def numbered(self, words: list[str]) -> list[int]:
        """Return the words' numbers, with 0 for any that it does not know."""
        return [0 if number == UNKNOWN else number for number in map(self.known.number, words)]


class TextPart(BundledPart):
    def predict(self, queries: Sequence[Query]) -> np.ndarray:
        return self.outputs(*self.seen(queries))

    def seen(self, queries: Sequence[Query]) -> tuple[Texts, Texts | None]:
        texts, *seconds = map(list, zip(*(query.texts for query in queries), strict=True))
        if seconds and self.about["sees"] != "both":
            return texts if self.about["sees"] == "first" else seconds[0], None
        return texts, seconds[0] if seconds else None

    def outputs(self, texts: Texts, seconds: Texts | None) -> np.ndarray:
        return _HEADS[self.emits](self.scores(texts, seconds), self.arrays)

    def scores(self, texts: Texts, seconds: Texts | None) -> np.ndarray:
        raise NotImplementedError

    def sentences(self, texts: Texts) -> list[list[int]]:
        return [self.numbered(TOKENISERS[self.tokeniser](text)) for text in texts]


class Shares(TextPart):
    def outputs(self, texts: Texts, seconds: Texts | None) -> np.ndarray:
        return np.tile(self.arrays["shares"], (len(texts), 1))


class Ngrams(TextPart):
    def scores(self, texts: Texts, seconds: Texts | None) -> np.ndarray:
        sentences, arrays = self.sentences(texts), self.arrays
        words = np.array([word for sentence in sentences for word in sentence], np.int64)
        lengths = np.array(list(map(len, sentences)))
        found = occurrences(words, np.cumsum(lengths) - lengths, lengths, self.about["ngrams"])
        features = presence(*found, arrays["keys"], len(texts))
        if "coefficients" in arrays:
            return features.times(arrays["coefficients"].T) + arrays["intercepts"]
        rest = Sparse(arrays["rest.values"], arrays["rest.classes"], arrays["rest.bounds"], len(arrays["intercepts"]))
        return features.times(arrays["by_feature"]) @ arrays["by_class"] + features.times(rest) + arrays["intercepts"]


class _BundledEncoder(Encoder):
    def __init__(self, about: Json, files: Files) -> None:
        super().__init__(files.tokeniser(about["name"]), about["longest"], about["prompt"])
        self.network = files.network(about["name"])


def _encoder(about: Json, files: Files) -> Encoder:
    return files.shared(about["name"], lambda: _BundledEncoder(about, files))


class Linear(TextPart):
    """A linear model on tf-idf, on a frozen encoder's vectors, or on both, in that order."""

    def load(self, files: Files) -> None:
        self.terms = Terms.from_weights(self.arrays) if "idf" in self.arrays else None
        encoder = self.about.get("encoder")
        self.encoder = encoder and _encoder(encoder, files)

    def scores(self, texts: Texts, seconds: Texts | None) -> np.ndarray:
        coefficients, scores = self.arrays["coefficients"], self.arrays["intercepts"]
        if self.terms:
            terms = self._terms(texts) if seconds is None else pairs.of_terms(self._terms(texts), self._terms(seconds))
            scores = scores + terms.times(coefficients)
        if self.encoder:
            vectors = (self.encoder.encode(texts + (seconds or []))[:, 0] - self.arrays["centre"]) * self.arrays[
                "scale"
            ]
            vectors = vectors if seconds is None else pairs.of_vectors(*np.split(vectors, 2))
            scores = scores + self.about["vector_scale"] * vectors @ coefficients[-vectors.shape[1] :]
        return scores

    def _terms(self, texts: Texts) -> Sparse:
        assert self.terms
        found = self.terms.features(texts)
        return found._replace(values=self.about["term_scale"] * found.values)


class Ridge(TextPart):
    def load(self, files: Files) -> None:
        encodes = [_encoder(about, files).encode for about in self.about["encoders"]]
        tuned = _encoder(self.about["tuned"], files).encode if "tuned" in self.about else None
        self.blocks = Blocks(self.arrays, encodes, self.about["passages"], self.about["inner"], tuned)
        self.inputs = [column and Input(*column) for column in self.about["inputs"]]

    def predict(self, queries: Sequence[Query]) -> np.ndarray:
        rows = Rows.of(*self.seen(queries), [query.cells or () for query in queries], self.inputs)
        return self.blocks.outputs(rows, lambda scores: _HEADS[self.emits](scores, self.arrays), self.about["other"])


class Convolutions(TextPart):
    def load(self, files: Files) -> None:
        self.network = files.network(self.about["name"])

    def scores(self, texts: Texts, seconds: Texts | None) -> np.ndarray:
        # The vector of word 0 is zero, as is all that lies past a text's ends.
        return self.network.of_rows(words=[sentence or [0] for sentence in self.sentences(texts)])


class FineTuned(TextPart):
    def load(self, files: Files) -> None:
        self.network, self.splitter = files.network(self.about["name"]), files.tokeniser(self.about["name"])
        self.windows = Windows(self.splitter, self.about["longest"], self.about["padding"])
        if self.about["cuts_pairs"]:
            self.splitter.enable_truncation(self.about["longest"])

    def scores(self, texts: Texts, seconds: Texts | None) -> np.ndarray:
        if seconds is None:
            by_text = self.windows.of_texts(texts)
            pieces = [window for windows in by_text for window in windows]
            types, counts = [[0] * len(window) for window in pieces], list(map(len, by_text))
        else:
            found = self.splitter.encode_batch(list(zip(texts, seconds, strict=True)))
            pieces = [pair.ids or [self.about["padding"]] for pair in found]
            types, counts = [pair.type_ids or [0] for pair in found], [1] * len(found)
        vectors = unit_means(self.network.of_rows(pieces=pieces, types=types), counts)
        return vectors @ self.arrays["weight"].T + self.arrays["bias"]


TEXT_PARTS: dict[str, Callable[[Json, Files], Any]] = {
    "shares": Shares,
    "ngrams": Ngrams,
    "linear": Linear,
    "ridge": Ridge,
    "convolutions": Convolutions,
    "fine-tuned": FineTuned,
}
