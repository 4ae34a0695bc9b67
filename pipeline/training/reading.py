"""Turn sentences that are not in the corpus into the examples that a model reads."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..corpora.trees import Tree
from ..models.base import Model
from ..models.examples import Examples, Spellings, Trees
from ..vectors.written_words import Pieces


@dataclass(frozen=True)
class Reader:
    """Turns new texts, trees or tokens into one model's examples. Words that it has never met become unknown."""

    model: Model
    tokenise: Callable[[str], list[str]]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        first = self.model.output_head.first_word
        return {word: number for number, word in enumerate(self.model.task.words) if word and number >= first}

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces(self.model.task.words)

    def number(self, word: str) -> int:
        if (hashed := self.model.task.hashed_words) is not None:
            return max(hashed.number(word), 0)
        return self._numbers.get(word, self.model.output_head.unknown_word)

    @property
    def known(self) -> Container[str]:
        """The words that the model knows."""
        return self.model.task.hashed_words or self._numbers

    def from_texts(self, texts: Sequence[str]) -> Examples:
        if self.model.output_head.reads_pieces:
            return replace(Examples.of(list(map(self.pieces.cut, texts))), texts=np.array(texts, object))
        examples = self.from_tokens([self.tokenise(text) for text in texts])
        return replace(examples, texts=np.array(texts, object)) if self.model.reads == "text" else examples

    def from_pairs(self, firsts: Sequence[str], seconds: Sequence[str]) -> Examples:
        return replace(self.from_texts(firsts), second=self.from_texts(seconds)).seeing(self.model.settings.sees)

    def from_trees(self, trees: Sequence[Tree]) -> Examples:
        if self.model.reads != "trees":
            return self.from_texts([" ".join(tree.leaves) for tree in trees])
        return self.from_parses([replace(tree, leaves=[leaf.lower() for leaf in tree.leaves]) for tree in trees])

    def from_parses(self, trees: Sequence[Tree]) -> Examples:
        """Return examples of trees whose leaves are already spelt as the model's words are."""
        return replace(self.from_tokens([tree.leaves for tree in trees]), trees=Trees.of(trees))

    def from_tokens(self, sentences: list[list[str]]) -> Examples:
        examples = Examples.of([list(map(self.number, sentence)) for sentence in sentences])
        return (
            replace(examples, spellings=Spellings.of(sentences)) if self.model.output_head.reads_spellings else examples
        )
