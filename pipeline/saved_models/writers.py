"""Saved models that write: a language model, and a sequence-to-sequence model."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral, Real
from reprlib import repr as briefly
from typing import Any

from ..corpora.trees import Tree
from ..messages import SentlabError
from ..portable.answers import Likelihood, Translation, is_number
from ..portable.inputs import as_checked_text
from ..portable.text.tokens import AS_SPACED, SPACE_MARK, as_written, marked_chunks
from ..randomness import stream
from ..storage import Json, digest
from ..training.machine import one_core
from ..training.words.generation import continuation
from ..user_files.generation import LONGEST
from ..user_files.records import Record
from ..vectors.written_words import END, MARKERS, UNKNOWN
from .other_forms import WithoutProbabilities
from .streaming import TextStream, WordStream

MOST_TOKENS = 10_000
_NEXT_WORDS_SHOWN, _HOTTEST = 8, 100


class _Writer(WithoutProbabilities):
    def _checked(self, row: Record) -> str:
        if len(row.text) > (longest := LONGEST[self.form.name]):
            raise SentlabError(
                f"{row.place or 'a text'} has {len(row.text):,} characters, and the limit of {self.kind} is "
                f"{longest:,}; split it into sentences"
            )
        return row.text


class LanguageModel(_Writer):
    """Says how likely a sentence is, and goes on from its start. Each text starts afresh."""

    kind = "a language model"

    @cached_property
    def vocabulary_hash(self) -> str:
        return digest(sorted(self.model.task.words))

    def answers_to(self, rows: Sequence[Record]) -> list[Likelihood]:
        sentences = [self._reader.tokenise(self._checked(row)) for row in rows]
        with one_core(type(self.model)):
            found = self.model.predict(self._reader.from_tokens(sentences))
        return [
            Likelihood(tokens, float(scores.sum(dtype=float)), scores.tolist(), self._unknown(tokens))
            for tokens, scores in zip(sentences, found, strict=True)
        ]

    def _unknown(self, tokens: list[str]) -> list[str]:
        return [token for token in tokens if self._reader.number(token) == UNKNOWN]

    def unknown_share(self, texts: Sequence[str]) -> float:
        tokens = [token for text in texts for token in self._reader.tokenise(text)]
        return len(self._unknown(tokens)) / max(1, len(tokens))

    def explain(self, text: str, tree: Tree | None = None, *, pair: str | None = None, **options: Any) -> Json:
        """Return what `predict` does, with the likeliest `next_words`."""
        answer, reader = self.predict(text, pair=pair, **options), self.stream()
        if answer.tokens:
            reader.push(text)
        return answer._asdict() | {"next_words": reader.next_words(_NEXT_WORDS_SHOWN)}

    def stream(self) -> WordStream:
        return WordStream(self._reader)

    def generation(self, prompt: str = "", **options: Any) -> Json:
        prompt = self._checked(Record("the prompt", as_checked_text(prompt, 1)))
        most, temperature, seed = _checked_options(**options)
        given = self._reader.tokenise(prompt)
        with one_core(type(self.model)):
            drawn = continuation(
                self.model, list(map(self._reader.number, given)), most, temperature, stream(seed, "generate")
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
            "unknown": self._unknown(given),
        }


def _checked_options(tokens: Any = 50, temperature: Any = 1.0, seed: Any = None) -> tuple[int, float, int]:
    if not (is_number(tokens, Integral) and 1 <= tokens <= MOST_TOKENS):
        raise SentlabError(f"tokens is {briefly(tokens)}; give a whole number from 1 to {MOST_TOKENS:,}")
    if not (is_number(temperature, Real) and 0 <= temperature <= _HOTTEST):
        raise SentlabError(f"temperature is {briefly(temperature)}; give a number from 0 to {_HOTTEST}, such as 0.8")
    if seed is not None and not (is_number(seed, Integral) and seed >= 0):
        raise SentlabError(f"seed is {briefly(seed)}; give a whole number, 0 or more")
    return int(tokens), float(temperature), secrets.randbelow(1_000_000) if seed is None else int(seed)


class Translator(_Writer):
    """Writes an output for each text. An empty text gets an empty one."""

    kind = "a sequence-to-sequence model"

    def answers_to(self, rows: Sequence[Record]) -> list[Translation]:
        texts = list(map(self._checked, rows))
        filled = list(filter(str.strip, texts))
        with one_core(type(self.model)):
            outputs = iter(self.model.predict(self._reader.from_texts(filled)) if filled else ())
        return [Translation(next(outputs) if text.strip() else "") for text in texts]

    def explain(self, text: str, tree: Tree | None = None, *, pair: str | None = None, **options: Any) -> Json:
        """Return what `predict` does, the characters that are `unknown` to it, and its `attention` if it has any.

        That has the pieces of the `source` and of the `output`, and a row of `weights` for each of the latter.
        """
        answer = self.predict(text, pair=pair, **options)._asdict()
        numbers, rest, pieces = self._reader.pieces.cut(text), "".join(marked_chunks(text)), []
        for number in numbers:
            size = 1 if number == UNKNOWN else len(self.model.task.words[number])
            pieces.append(rest[:size])
            rest = rest[size:]
        answer["unknown"] = list(
            dict.fromkeys(piece for piece, number in zip(pieces, numbers, strict=True) if number == UNKNOWN)
        )
        if not numbers or not hasattr(self.model, "role"):
            return answer
        with one_core(type(self.model)):
            output, weights = self.model.role.attention(self._reader.from_texts([text]))
        if weights is None:
            return answer
        sides = {"source": pieces, "output": [self.model.task.target_words[number] for number in output]}
        shown = {side: [*(piece.replace(SPACE_MARK, " ") for piece in of), MARKERS[END]] for side, of in sides.items()}
        return answer | {"attention": shown | {"weights": weights.astype(float).round(3).tolist()}}

    def stream(self) -> TextStream:
        raise SentlabError(
            "a sequence-to-sequence model reads a whole text before it writes, so it cannot stream; use `predict`"
        )
