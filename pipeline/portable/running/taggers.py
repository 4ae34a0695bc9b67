"""The models of a bundle that tag words. Each gives the numbers of one sentence's tags."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..text.crf import Crf, best_path
from ..text.letters import Letters
from ..text.windows import Windows
from .files import Files, Json
from .parts import BundledPart


class TaggerPart(BundledPart):
    def predict_words(self, sentences: list[list[str]]) -> list[np.ndarray]:
        return [self.tag(words) if words else np.zeros(0, np.int64) for words in sentences]

    def tag(self, words: list[str]) -> np.ndarray:
        raise NotImplementedError


class TagOfEachWord(TaggerPart):
    def tag(self, words: list[str]) -> np.ndarray:
        return self.arrays["tags"][self.numbered(words)]


class FeatureCrf(TaggerPart):
    def load(self, files: Files) -> None:
        self.crf = Crf.from_weights(self.arrays)

    def tag(self, words: list[str]) -> np.ndarray:
        return self.crf.tag(words)


class NetworkTagger(TaggerPart):
    def load(self, files: Files) -> None:
        self.network = files.network(self.about["name"])

    def tag(self, words: list[str]) -> np.ndarray:
        scores = self.scores(words, Letters.of(words))
        return best_path(scores, self.arrays["moves"]) if "moves" in self.arrays else scores.argmax(axis=1)

    def scores(self, words: list[str], letters: Letters) -> np.ndarray:
        return self.network.run(words=np.array(self.numbered(words), np.int64), **letters._asdict())


class FineTunedTagger(NetworkTagger):
    def load(self, files: Files) -> None:
        super().load(files)
        self.windows = Windows(files.tokeniser(self.about["name"]), self.about["longest"], self.about["padding"])

    def scores(self, words: list[str], letters: Letters) -> np.ndarray:
        scores, done = [], 0
        for window, starts in self.windows.of_words(words):
            inside, done = slice(done, done + len(starts)), done + len(starts)
            places = {"pieces": np.array(window, np.int64), "starts": np.array(starts, np.int64)}
            scores.append(self.network.run(**places, codes=letters.codes[inside], shapes=letters.shapes[inside]))
        return np.concatenate(scores)


TAGGERS: dict[str, Callable[[Json, Files], Any]] = {
    "tag-of-each-word": TagOfEachWord,
    "feature-crf": FeatureCrf,
    "network-tagger": NetworkTagger,
    "fine-tuned-tagger": FineTunedTagger,
}
