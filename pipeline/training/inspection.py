"""Look inside a saved model: its words' neighbours, what its filters fire on, and what it writes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..models.base import Model
from ..models.examples import Examples
from ..portable.tasks import Emits, task_named
from ..randomness import stream
from ..storage import Json
from ..vectors.vocabulary import WordVectors
from .continuation import continuation

_NEIGHBOURS, _FILTERS_PER_CLASS, _NGRAMS = 5, 3, 5
_SAMPLES, _WORDS_IN_A_SAMPLE = 3, 25


def can_inspect(task: str, paired: bool) -> bool:
    return not paired and task_named(task).emits in (Emits.CLASSES, Emits.NEXT_TOKEN)


def inspect(model: Model, vectors: WordVectors | None, sentences: Examples, words: Sequence[str]) -> Json:
    """Return a look inside a model whose task `can_inspect` allows. `words` are those whose neighbours to look up."""
    if model.task.emits is Emits.NEXT_TOKEN:
        return {"samples": samples(model)}
    return {"neighbours": neighbours(model, vectors, words), "filters": strong_filters(model, sentences)}


def neighbours(model: Any, vectors: WordVectors | None, chosen: Sequence[str]) -> list[Json]:
    """Return each chosen word's nearest words before and after training, or nothing if no vectors are tuned.

    "before" is empty for a word with a random start, which has no neighbours worth showing.
    """
    if not hasattr(model, "word_vectors") or (after := model.word_vectors()) is None:
        return []
    words = model.task.words
    before = type(model)(model.settings, replace(model.task, vectors=vectors)).word_vectors() if vectors else None
    found, blank = [], np.array([not word for word in words])
    for number in (words.index(word) for word in chosen if word in words):
        pretrained = before is not None and vectors is not None and vectors.found[number]
        found.append(
            {
                "word": words[number],
                "before": [words[n] for n in _nearest(before, number, blank)] if pretrained else [],  # type: ignore[arg-type]
                "after": [words[n] for n in _nearest(after, number, blank)],
            }
        )
    return found


def _nearest(table: np.ndarray, word: int, blank: np.ndarray) -> np.ndarray:
    cosines = table @ table[word] / np.linalg.norm(table, axis=1).clip(min=1e-12)
    cosines[blank] = cosines[word] = -np.inf
    return np.argsort(-cosines)[: min(_NEIGHBOURS, np.count_nonzero(~blank) - 1)]


def strong_filters(model: Model, sentences: Examples) -> list[Json]:
    """Return the filters that add most to each class's score on these sentences, with their best distinct n-grams."""
    if not hasattr(model, "windows_found"):
        return []
    known = np.array([bool(word) for word in model.task.words])
    sentences = replace(sentences, words=sentences.words * known[sentences.words])
    found = model.windows_found(sentences)
    filters = []
    for label, pull in enumerate(found.pulls * found.activations.mean(axis=0)):
        for number in np.argsort(-pull)[:_FILTERS_PER_CLASS]:
            firing = found.activations[:, number]
            ngrams: dict[str, None] = {}
            for row in np.argsort(-firing)[: np.count_nonzero(firing)]:
                words = sentences.words[sentences.starts[row] : sentences.ends[row]][found.span(row, number)]
                ngrams[" ".join(model.task.words[word] or "_" for word in words)] = None
                if len(ngrams) == _NGRAMS:
                    break
            facts = {"class": label, "width": int(found.widths[number]), "fires_on": int(np.count_nonzero(firing))}
            filters.append(facts | {"of": len(sentences), "ngrams": list(ngrams)})
    return filters


def samples(model: Model) -> list[list[str]]:
    """Return the first few sentences that a language model draws."""
    drawn = (continuation(model, (), _WORDS_IN_A_SAMPLE, 1, stream(0, "samples", number)) for number in range(_SAMPLES))
    return [[model.task.words[word] for word in words] for words in drawn]
