"""Decide whether there is time to fine-tune the encoder, and on how many seeds."""

import logging
from collections.abc import Callable
from math import ceil
from time import monotonic

import numpy as np
import pyarrow.compute as pc

from ...corpora.corpus import POOL, TEST, TRAIN, Corpus
from ...corpora.splits import split_rows
from ...features.frozen import FrozenEncoder
from ...features.sources import locate
from ...gpus import has_gpu
from ...messages import option
from ...randomness import stream
from ...runners.cluster import usable_cores
from ...training.machine import one_core
from .planning import Planner

log = logging.getLogger(__name__)

FINE_TUNED = "pretrained"
# An epoch costs as much as encoding the same texts so many times.
_PASSES_PER_EPOCH = 3.0
# All else that `fit` does: a fixed part, and so many passes of the encoder over every text.
_OTHER_SECONDS, _OTHER_PASSES = 60, 2
_CHARACTERS_TIMED = 10_000


def must_fine_tune(planner: Planner) -> bool:
    """Say whether it fine-tunes however long that takes: if the user sets that model, or there is a GPU."""
    is_set = any(change.arm == FINE_TUNED for change in planner.choices.overrides.changes)
    return is_set or bool(planner.request.gpu_share and has_gpu())


def seeds_for_fine_tuning(
    planner: Planner, encoder: str, usual: int, epochs: Callable[[], int], first_passes: int
) -> int:
    """Return the seeds that the study has time for if it fine-tunes, or 0 and note why it should not.

    `epochs` is called only if there is a time to keep to, since it imports the model.
    """
    choices, corpus = planner.choices, planner.corpus
    if must_fine_tune(planner):
        return usual
    if choices.minutes is None:
        planner.notes.append(
            f"With {option('minutes', 10)} or more, fit also tries fine-tuning the encoder, "
            "which can do a little better."
        )
        return 0
    pace, cores = _seconds_per_character(encoder, corpus), usable_cores(planner.request)
    needed = {
        seeds: (monotonic() - planner.started + _seconds(corpus, epochs(), first_passes, seeds, cores, pace)) / 60
        for seeds in ([usual] if choices.overrides.seeds else range(1, usual + 1))
    }
    if seeds := max((seeds for seeds, minutes in needed.items() if minutes <= choices.minutes), default=0):
        log.info("fine-tuning too, which should take up to %d minutes in all", ceil(needed[seeds]))
    else:
        least = option("minutes", ceil(1.1 * min(needed.values())))
        planner.notes.append(f"Fine-tuning was left out. On this machine it needs about {least}.")
    return seeds


def _seconds_per_character(encoder: str, corpus: Corpus) -> float:
    texts = corpus.sentences["text"].take(stream(0, "timed rows").permutation(corpus.rows(TRAIN, POOL))[:500])
    lengths = np.cumsum([len(text) for text in texts.to_pylist()])
    count, files = 1 + np.count_nonzero(lengths[:-1] < _CHARACTERS_TIMED), locate(encoder)
    opened = FrozenEncoder(files.folder, files.prompt)  # fine-tuning is done by torch
    with one_core():
        started = monotonic()
        opened.encode(texts[:count].to_pylist())
        return (monotonic() - started) / lengths[count - 1]


def _seconds(corpus: Corpus, epochs: int, first_passes: int, seeds: int, cores: int, pace: float) -> float:
    """Estimate the time of the trials, which run side by side, of the final model, and of all else."""
    columns = ["text", "pair"] if corpus.info.paired else ["text"]
    lengths = np.sum([pc.utf8_length(corpus.sentences[name]).to_numpy() for name in columns], axis=0)
    train, dev, test = (lengths[rows].sum() for rows in split_rows(corpus, 0, 0))
    training = first_passes + epochs * _PASSES_PER_EPOCH
    trial = training * train + (epochs + 1) * dev + test
    final = training * lengths[corpus.final_rows()].sum() + lengths[corpus.rows(TEST)].sum()
    passes = ceil(seeds * corpus.info.folds / cores) * trial + final + _OTHER_PASSES * lengths.sum()
    return float(_OTHER_SECONDS + pace * passes)
