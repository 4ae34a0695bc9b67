"""Reading a text one word at a time, as a causal model can."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..forms.base import LM, TAGS
from ..vectors.written_words import PADDING
from .examples import Examples, Spellings


class Stream(ABC):
    """A model part of the way through a text."""

    @abstractmethod
    def push(self, word: int, spelling: str) -> Any:
        """Read a word. Return its tag, or for labels the probabilities of the text so far.

        A language model returns every word's log-probability of coming next. It is first given the end marker,
        which also stands before a sentence.
        """

    @property
    @abstractmethod
    def held_bytes(self) -> int:
        """The size of what it remembers."""


class Rereading(Stream):
    """The stream of a model that has no state to carry: each word costs as much as the whole text."""

    def __init__(self, predict: Callable[[Examples], np.ndarray], form: str, vocabulary: list[str]) -> None:
        self.predict, self.form, self.vocabulary = predict, form, vocabulary
        self.words: list[int] = []
        self.spellings: list[str] = []

    def push(self, word: int, spelling: str) -> Any:
        self.words.append(word)
        self.spellings.append(spelling)
        if self.form == LM:
            return self._next_words(self.words[1:])
        examples = replace(Examples.of([self.words]), texts=np.array([" ".join(self.spellings)], object))
        if self.form == TAGS:
            return self.predict(replace(examples, spellings=Spellings.of([self.spellings])))[0][-1]
        return self.predict(examples)[0]

    def _next_words(self, before: list[int]) -> np.ndarray:
        found = self.predict(Examples.of([[*before, word] for word in range(len(self.vocabulary))]))
        scores = np.array([tokens[len(before)] for tokens in found])
        scores[PADDING] = -np.inf
        return scores

    @property
    def held_bytes(self) -> int:
        return np.array(self.words).nbytes
