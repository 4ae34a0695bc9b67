"""Decide whether there is time to fine-tune the encoder, and on how many seeds."""

import logging
from math import ceil
from time import monotonic

import numpy as np
import pyarrow.compute as pc

from ..corpora.corpus import POOL, TEST, TRAIN, Corpus
from ..corpora.splits import split_rows
from ..features.frozen import open_encoder
from ..features.sources import locate
from ..forms.base import TAGS
from ..randomness import stream
from ..runners.cluster import usable_cores
from ..runners.request import Request
from ..training.machine import one_core
from .choices import Choices
from .shortlist import FINE_TUNED, Shortlist

log = logging.getLogger(__name__)

# An epoch costs as much as encoding the same texts so many times.
_PASSES_PER_EPOCH = 3.0
# All else that `fit` does: a fixed part, and so many passes of the encoder over every text.
_OTHER_SECONDS, _OTHER_PASSES = 60, 2
_CHARACTERS_TIMED = 10_000


def may_fine_tune(choices: Choices, request: Request) -> bool:
    return choices.minutes is not None or _is_settled(choices, request)


def _is_settled(choices: Choices, request: Request) -> bool:
    """Say whether it fine-tunes however long that takes: if the user sets that model, or there is a GPU."""
    import torch

    is_set = any(text.startswith(f"{FINE_TUNED}.") for text in choices.overrides.assignments)
    return is_set or bool(request.gpu_share and torch.cuda.is_available())


def fine_tuning_within(
    choices: Choices, shortlist: Shortlist, request: Request, started: float
) -> tuple[int, list[str]]:
    """Return the seeds that the study has time for if it fine-tunes, or 0 if it should not, and any note on that."""
    usual = shortlist.grid.seeds
    if _is_settled(choices, request):
        return usual, []
    if choices.minutes is None:
        return 0, ["With --minutes 10 or more, fit also tries fine-tuning the encoder, which can add a point or two."]
    assert shortlist.encoder
    pace, cores = _seconds_per_character(shortlist.encoder, shortlist.corpus), usable_cores(request)
    needed = {
        seeds: (monotonic() - started + _seconds(shortlist, seeds, cores, pace)) / 60
        for seeds in ([usual] if choices.overrides.seeds else range(1, usual + 1))
    }
    if seeds := max((seeds for seeds, minutes in needed.items() if minutes <= choices.minutes), default=0):
        log.info("fine-tuning too, which should take up to %d minutes in all", ceil(needed[seeds]))
        return seeds, []
    return 0, [
        f"Fine-tuning was left out. On this machine it needs about --minutes {ceil(1.1 * min(needed.values()))}."
    ]


def _seconds_per_character(encoder: str, corpus: Corpus) -> float:
    texts = corpus.sentences["text"].take(stream(0, "timed rows").permutation(corpus.rows(TRAIN, POOL))[:500])
    lengths = np.cumsum([len(text) for text in texts.to_pylist()])
    count, files = 1 + np.count_nonzero(lengths[:-1] < _CHARACTERS_TIMED), locate(encoder)
    opened = open_encoder(files.folder, files.prompt)
    with one_core():
        started = monotonic()
        opened.encode(texts[:count].to_pylist())
        return (monotonic() - started) / lengths[count - 1]


def _seconds(shortlist: Shortlist, seeds: int, cores: int, pace: float) -> float:
    """Estimate the time of the trials, which run side by side, of the final model, and of all else."""
    corpus = shortlist.corpus
    columns = ["text", "pair"] if corpus.info.paired else ["text"]
    lengths = np.sum([pc.utf8_length(corpus.sentences[name]).to_numpy() for name in columns], axis=0)
    train, dev, test = (lengths[rows].sum() for rows in split_rows(corpus, 0, 0))
    epochs, is_tagging = shortlist.tuning_epochs, corpus.info.form == TAGS
    # The first pass is for the linear start, which a tagger lacks.
    training = (not is_tagging) + epochs * _PASSES_PER_EPOCH
    trial = training * train + (epochs + 1) * dev + test
    final = training * lengths[corpus.final_rows()].sum() + lengths[corpus.rows(TEST)].sum()
    passes = ceil(seeds * corpus.info.folds / cores) * trial + final + _OTHER_PASSES * lengths.sum()
    return float(_OTHER_SECONDS + pace * passes)
