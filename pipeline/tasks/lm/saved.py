"""A saved language model, which also goes on from the start of a sentence."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral, Real
from reprlib import repr as briefly
from typing import Any, NamedTuple

import numpy as np

from ...messages import SentlabError
from ...portable.inputs import Query, as_checked_text, is_number
from ...portable.text.tokens import AS_SPACED, as_written
from ...randomness import stream
from ...saved_models.classifier import Classifier
from ...saved_models.contents import WRITES
from ...saved_models.streaming import TextStream
from ...storage import Json, digest
from ...training.continuation import continuation
from ...training.machine import one_core
from ...training.reading import Reader
from ...vectors.written_words import END, PADDING
from .answer import LanguageAnswerer, Likelihood

MOST_TOKENS = 10_000
_NEXT_WORDS_SHOWN, _HOTTEST = 8, 100


class Token(NamedTuple):
    """A word that a language model was given, and the natural log of its probability after those before it."""

    token: str
    log_probability: float


class WordStream(TextStream):
    """A language model's stream. `log_probability` is that of all the words so far."""

    def __init__(self, reader: Reader) -> None:
        super().__init__([reader])
        self.log_probability = 0.0
        (self._next,) = self._read("", END)

    def push(self, word: str) -> Token:
        """Read a word, and say how likely it was. One of several tokens, such as "end.", is read as them all."""
        total = 0.0
        for token in self._tokens(word):
            total += float(self._next[self._readers[0].number(token)])
            (self._next,) = self._read(token)
        self.log_probability += total
        return Token(word, total)

    def next_words(self, top: int | None = None) -> dict[str, float]:
        """Return each word's probability of coming next, the likeliest first. "</s>" is the end of the sentence."""
        words, order = self._readers[0].model.task.words, np.argsort(-self._next, kind="stable")
        order = order[order != PADDING][:top]
        shares = np.exp(self._next[order], dtype=float).tolist()
        return {words[number]: share for number, share in zip(order, shares, strict=True)}

    def end(self) -> float:
        """Return the log-probability of the whole sentence if it ends here, as `predict` gives it."""
        return self.log_probability + float(self._next[END])


class SavedLanguageModel(Classifier, task="lm"):
    answerer: LanguageAnswerer
    spelt_words = WRITES

    @cached_property
    def vocabulary_hash(self) -> str:
        return digest(sorted(self.model.task.words))

    def unknown_share(self, texts: Sequence[str]) -> float:
        tokens = [token for text in texts for token in self.answerer.tokens(text)]
        return len(self.answerer.unknown(tokens)) / max(1, len(tokens))

    def _reasons(self, query: Query, answer: Likelihood) -> Json:
        reader = self.stream()
        if answer.tokens:
            reader.push(query.text)
        return {"next_words": reader.next_words(_NEXT_WORDS_SHOWN)}

    def stream(self) -> WordStream:
        return WordStream(self.trained.reader)

    def generation(self, prompt: str = "", **options: Any) -> Json:
        prompt = self.answerer.short_text(Query(as_checked_text(prompt, 1), place="the prompt"))
        most, temperature, seed = _checked_options(**options)
        given = self.answerer.tokens(prompt)
        with one_core(type(self.model)):
            drawn = continuation(
                self.model, list(map(self.trained.reader.number, given)), most, temperature, stream(seed, "generate")
            )
        tokens = [self.model.task.words[word] for word in drawn]
        join = " ".join if self.about["tokeniser"] == AS_SPACED else as_written
        # The prompt stays as it was typed.
        text = prompt.rstrip() + join([*given[-1:], *tokens]).removeprefix("".join(given[-1:]))
        return {
            "prompt": prompt,
            "text": text,
            "tokens": tokens,
            "seed": seed,
            "ended": len(tokens) < most,
            "unknown": self.answerer.unknown(given),
        }


def _checked_options(tokens: Any = 50, temperature: Any = 1.0, seed: Any = None) -> tuple[int, float, int]:
    if not (is_number(tokens, Integral) and 1 <= tokens <= MOST_TOKENS):
        raise SentlabError(f"tokens is {briefly(tokens)}; give a whole number from 1 to {MOST_TOKENS:,}")
    if not (is_number(temperature, Real) and 0 <= temperature <= _HOTTEST):
        raise SentlabError(f"temperature is {briefly(temperature)}; give a number from 0 to {_HOTTEST}, such as 0.8")
    if seed is not None and not (is_number(seed, Integral) and seed >= 0):
        raise SentlabError(f"seed is {briefly(seed)}; give a whole number, 0 or more")
    return int(tokens), float(temperature), secrets.randbelow(1_000_000) if seed is None else int(seed)
