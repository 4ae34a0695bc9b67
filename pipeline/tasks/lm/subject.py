"""The contract's tiny set: it counts upwards, so that a word tells the next."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...contract.subjects import ROWS, SAME, WRITTEN, GeneratingSubject, require
from ...models.base import Model
from ...models.examples import Examples
from ...vectors.written_words import END, PADDING


class LanguageSubject(GeneratingSubject, task="lm"):
    def tiny_rows(self) -> tuple[list[list[int]], list[int]]:
        return [list(range(1 + row % 9, 14))[:5] for row in range(ROWS)], []

    def with_targets(self, examples: Examples) -> Examples:
        return replace(examples, labels=examples.lengths + 1)

    def outputs(self, model: Model, examples: Examples) -> np.ndarray:
        found = model.predict(examples)
        is_whole = list(map(len, found)) == examples.labels.tolist()
        require(is_whole, "`predict` must give a log-probability for each word, and one for the end")
        return np.exp(np.concatenate(list(found)))

    def require_learning(self) -> None:
        perplexity = np.exp(-np.log(self.outputs(self.model, self.tiny_set)).mean())
        most = len(WRITTEN) / (3 if self.traits.order_sensitive else 1)
        require(perplexity < most, f"after {self.epochs} epochs its perplexity in training is {perplexity:.1f}")

    def require_proper_outputs(self, model: Model, examples: Examples) -> None:
        require(self.outputs(model, examples).min() > 0, "it gives some word no chance at all")
        words = [word for word in range(len(WRITTEN)) if word not in (PADDING, END)]
        going_on = model.predict(Examples.of([[5, 9], *([5, 9, word] for word in words)]))
        total = np.exp([scores[2] for scores in going_on]).sum()
        require(abs(total - 1) < 10 * SAME, f"its probabilities of the next word sum to {total:.3f}, not to one")

    def tells_apart(self, first: list[int], second: list[int]) -> bool:
        totals = [scores.sum(dtype=float) for scores in self.briefly_trained.predict(self.examples([first, second]))]
        return not np.isclose(totals[0], totals[1], rtol=SAME)

    def streamed_and_whole(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        text, reader = self.examples([words]), self.briefly_trained.stream()
        read = [END, *text.words.tolist(), END]
        streamed = [reader.push(word, WRITTEN[word])[following] for word, following in pairwise(read)]
        return np.exp(streamed), self.outputs(self.briefly_trained, text)
