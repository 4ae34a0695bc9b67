"""Reading a text one word at a time, as a causal model can."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from .heads.base import Head, Predict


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

    def __init__(self, predict: Predict, head: Head) -> None:
        self.predict, self.head = predict, head
        self.words: list[int] = []
        self.spellings: list[str] = []

    def push(self, word: int, spelling: str) -> Any:
        self.words.append(word)
        self.spellings.append(spelling)
        return self.head.newest_output(self.predict, self.words, self.spellings)

    @property
    def held_bytes(self) -> int:
        return np.array(self.words).nbytes
