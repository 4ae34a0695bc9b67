"""What training had seen of each held-out word, which a report needs and cannot work out without the corpus."""

import numpy as np
import pyarrow as pa

from ...forms.base import LM, TAGS, as_lists
from ...models.base import Task
from ...models.counting.ngram_tables import NgramTables, windows
from ...models.examples import Examples
from ...storage import Json, digest
from ...vectors.written_words import END, UNKNOWN
from .trial_words import word_counts

_LONGEST_NGRAM = 5


def word_facts(task: Task, train: Examples, held_out: Examples) -> dict[str, pa.Array]:
    """Return more columns for a trial's predictions, with an entry for each word.

    Tags: `known`, whether training had the word. A language model: `times_seen`, or 0 for an unknown word, and
    `ngram_seen`, the largest n for which training had the n words that end with this one.
    """
    if task.form == TAGS:
        known = word_counts(train, len(task.words))[held_out.spelt().flat()] > 0
        return {"known": pa.ListArray.from_arrays(np.append(0, np.cumsum(held_out.lengths)), known)}
    if task.form != LM:
        return {}
    counts, ngrams = word_counts(train, len(task.words)), _windows(task, held_out)
    counts[UNKNOWN], counts[END] = 0, len(train)
    facts = {"times_seen": counts[ngrams[:, 0]], "ngram_seen": _tables(task, train).longest_seen(ngrams)}
    return {name: as_lists(values, held_out.lengths + 1) for name, values in facts.items()}


def language_facts(task: Task, train: Examples) -> Json:
    """Return a language model's vocabulary, by size and hash, and how many distinct n-grams training had."""
    return {"words": len(task.words) - 1, "hash": digest(sorted(task.words)), "ngrams": _tables(task, train).sizes()}


def _windows(task: Task, examples: Examples) -> np.ndarray:
    return windows(examples, _LONGEST_NGRAM, END, start=len(task.words))


def _tables(task: Task, train: Examples) -> NgramTables:
    return NgramTables.counted(_windows(task, train), start=len(task.words))
