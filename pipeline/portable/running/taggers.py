"""The models of a bundle that tag words. Each gives the numbers of one sentence's tags."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

from ..text.letters import Letters
from ..text.windows import Windows
from ..text.word_features import word_features
from .files import Files, Json
from .parts import Part


class TagOfEachWord(Part):
    def tag(self, words: list[str]) -> np.ndarray:
        return self.arrays["tags"][self.numbered(words)]


class FeatureCrf(Part):
    def load(self, files: Files) -> None:
        import pycrfsuite  # which only this kind of bundle has

        # CRFsuite reads these bytes in place, so they must live as long as the tagger.
        self._bytes, self._tagger, self._turn = self.arrays["crfsuite"].tobytes(), pycrfsuite.Tagger(), Lock()
        self._tagger.open_inmemory(self._bytes)

    def tag(self, words: list[str]) -> np.ndarray:
        features = list(word_features(words))
        with self._turn:
            return np.array(self._tagger.tag(features), np.int64)


class NetworkTagger(Part):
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


def best_path(scores: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return the best sequence of tags, by the Viterbi algorithm. The last row and column of `moves` are the edge."""
    best = [moves[-1, :-1].astype(float) + scores[0]]
    for of_word in scores[1:]:
        best.append((best[-1][:, None] + moves[:-1, :-1]).max(axis=0) + of_word)
    path = [-1]
    for so_far in reversed(best):
        path.append(int((so_far + moves[:-1, path[-1]]).argmax()))
    return np.array(path[:0:-1])


TAGGERS: dict[str, Callable[[Json, Files], Any]] = {
    "tag-of-each-word": TagOfEachWord,
    "feature-crf": FeatureCrf,
    "network-tagger": NetworkTagger,
    "fine-tuned-tagger": FineTunedTagger,
}
