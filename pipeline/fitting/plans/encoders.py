"""Find on a sample which sentence encoders suit a user's texts, and how much of each text they should read."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...corpora.corpus import POOL, TRAIN, Corpus
from ...features.hub import EncoderUnavailable
from ...features.sources import ENGLISH, MULTILINGUAL, OTHER_ENGLISH, locate
from ...messages import counted, option
from ...models.examples import Examples
from ...models.ridge.blend import Blend
from ...models.ridge.kernel_ridge import KernelRidge, RidgeSettings
from ...portable.ridge.blocks import INNER, JOINT, MEANING, WORDS
from ...portable.ridge.features import PASSAGE, passages
from ...randomness import stream
from ...studies.preparing.datasets import encoded_in
from ...training.dataset import Dataset, task_of
from ...training.machine import one_core
from ...user_files.language import is_english
from ...vectors.vocabulary import Vocabulary
from ...workspace import Workspace

log = logging.getLogger(__name__)

NONE = "none"
# The sample has as many rows as the characters allow, within bounds. A large file can afford a larger one.
_FEWEST_ROWS, _USUAL_ROWS, _MOST_ROWS, _CHARACTERS_PER_ROW, _SHARE_OF_A_LARGE_FILE = 250, 600, 2500, 200, 0.2
# What is slower to serve must cut the held-out squared error by this share, and by so many standard errors.
_LEAST_GAIN, _ERRORS_FOR_SHORT_TEXTS = 0.015, 1.0
# On long texts each such step costs minutes.
_ERRORS_FOR_LONG_TEXTS, _LONG_ROW = 2.0, 400  # characters
_PASSAGES = (1, 3, 9, None)
_NEARLY_ALL = 0.8  # of the passages; the rest then cost less to read than to test
_TIMES_AS_SLOW = {ENGLISH: 1, OTHER_ENGLISH: 2}  # it has twice the layers


@dataclass(frozen=True)
class Reading:
    encoders: tuple[str, ...]  # the better first
    passages: int | None = None
    inner_helps: bool = True
    words_lead: bool = False  # whether tf-idf alone was level with the encoders, or better
    notes: tuple[str, ...] = ()


def first_encoder(given: str | None, texts: Sequence[str]) -> str | None:
    """Return the encoder's name or folder, or None if the user wants none or none can be had."""
    if given == NONE:
        return None
    if given:
        locate(given)
        return str(Path(given).expanduser().absolute()) if Path(given).expanduser().is_dir() else given
    english = is_english(texts)
    try:
        locate(name := ENGLISH if english else MULTILINGUAL)
    except EncoderUnavailable as error:
        log.warning("going on without an encoder: %s", error)
        return None
    if not english:
        log.info("the texts are not all English, so the encoder is %s", name)
    return name


def usual_encoders(first: str, is_given: bool) -> list[str]:
    """Return the encoders to choose among, the quickest first."""
    if first == ENGLISH and not is_given:
        with suppress(EncoderUnavailable):
            locate(OTHER_ENGLISH)
            return [ENGLISH, OTHER_ENGLISH]
    return [first]


def usual_reading(encoder: str, is_given: bool, texts: Sequence[str]) -> Reading:
    """Return the way to read texts that does best on most corpora, for rows that are too few to choose by."""
    encoders = tuple(reversed(usual_encoders(encoder, is_given)))
    if sum(len(text) > PASSAGE for text in texts) <= (1 - _NEARLY_ALL) * len(texts):
        return Reading(encoders)
    return Reading(encoders, 1, notes=(_cut_at(1, "since rows are too few to tell if more would help"),))


def _cut_at(most: int, why: str) -> str:
    return (
        f"Only a text's first {most * PASSAGE:,} characters at most are encoded, {why}; "
        f"its words count wherever they are. {option('set', 'passages=null')} encodes all of it."
    )


def best_reading(encoder: str, is_given: bool, corpus: Corpus, workspace: Workspace) -> Reading:
    """Return the cheapest way to read the texts that no slower one clearly beats."""
    sample, encoders, notes = _Sample(corpus, workspace), usual_encoders(encoder, is_given), list[str]()
    blend, needed = sample.blend(encoders, 1), _ERRORS_FOR_LONG_TEXTS if sample.is_long else _ERRORS_FOR_SHORT_TEXTS
    kept, errors = [0], sample.errors(blend, [0])
    if len(encoders) > 1:
        alone, of_the_quickest = sample.errors(blend, [1]), errors
        if _clearly_less(alone, errors, needed):
            kept, errors = [1], alone
        if _clearly_less(both := sample.errors(blend, [0, 1]), errors, needed):
            kept, errors = [1, 0] if alone.mean() < of_the_quickest.mean() else [0, 1], both
        notes += _cost_of([encoders[number] for number in kept], errors, of_the_quickest)
    words_lead = not _clearly_less(sample.errors(blend, kept, without=WORDS), sample.errors(blend, []), 0)
    inner_helps = _clearly_less(errors, sample.errors(blend, kept, without=INNER), 0)
    encoders = [encoders[number] for number in kept]
    most: int | None = _PASSAGES[0]
    for more in _PASSAGES[1:]:
        if sample.count_passages(most) >= _NEARLY_ALL * sample.count_passages(None):
            most = None
            break
        longer = sample.errors(sample.blend(encoders, more), range(len(encoders)))
        if not _clearly_less(longer, errors, needed):
            break
        most, errors = more, longer
    if most:
        notes.append(_cut_at(most, "since more did not clearly help"))
    return Reading(tuple(encoders), most, inner_helps, words_lead, tuple(notes))


def _clearly_less(errors: np.ndarray, others: np.ndarray, standard_errors: float) -> bool:
    gains = others - errors
    return gains.mean() > max(_LEAST_GAIN * others.mean(), standard_errors * gains.std() / len(gains) ** 0.5)


def _cost_of(encoders: Sequence[str], errors: np.ndarray, of_the_quickest: np.ndarray) -> list[str]:
    if (times := sum(_TIMES_AS_SLOW[name] for name in encoders)) == 1:
        return []
    names, gain = " and ".join(Path(name).name for name in encoders), 1 - errors.mean() / of_the_quickest.mean()
    return [
        f"It reads texts through {names}, which cut the squared error on {counted(len(errors), 'held-out row')} by "
        f"{gain:.0%}. With {option('encoder', ENGLISH)} it would answer about {times} times as fast."
    ]


@dataclass(frozen=True)
class _Sample:
    """Some training rows, on which kernel ridge regression is tried. Their vectors are kept for the study."""

    corpus: Corpus
    workspace: Workspace

    @cached_property
    def examples(self) -> Examples:
        rows = stream(0, "rows for the encoders").permutation(self.corpus.rows(TRAIN, POOL))
        most = int(np.clip(_SHARE_OF_A_LARGE_FILE * len(rows), _USUAL_ROWS, _MOST_ROWS))
        some = replace(self.corpus, sentences=self.corpus.sentences.take(rows[:most]))
        examples = Dataset(some, Vocabulary.of(some)).sentences("text")
        columns = self._model([], None).rows(examples).texts
        lengths = [np.reshape([len(passages(text, 1)[0]) for text in of], (-1, len(examples))) for of in columns]
        within = np.count_nonzero(np.vstack(lengths).sum(axis=0).cumsum() <= _CHARACTERS_PER_ROW * most)
        return examples.take(slice(max(within, _FEWEST_ROWS)))

    @cached_property
    def _texts(self) -> list[str]:
        return [text for column in self._model([], None).rows(self.examples).texts for text in column]

    @property
    def is_long(self) -> bool:
        return sum(map(len, self._texts)) > _LONG_ROW * len(self.examples)

    def count_passages(self, most: int | None) -> int:
        return sum(len(passages(text, most)) for text in self._texts)

    def blend(self, encoders: Sequence[str], most: int | None) -> Blend:
        model = self._model(encoders, most)
        read = [passage for text in self._texts for passage in passages(text, most)]
        encoded = {source: encoded_in(self.workspace, read, source) for source in model.frozen_encoders(model.settings)}
        model.task = replace(model.task, encoded=encoded)
        with one_core(KernelRidge):
            model.train_epoch(self.examples, 1)
        return model.blend

    def errors(self, blend: Blend, encoders: Sequence[int], without: str = JOINT) -> np.ndarray:
        """Return each row's held-out squared error, with only some of a blend's encoders."""
        others = (f"{depth}.{number}." for depth in (MEANING, INNER) for number in (0, 1) if number not in encoders)
        unwanted = (JOINT, without, *others)
        blend = replace(
            blend, by_block={name: of for name, of in blend.by_block.items() if not name.startswith(unwanted)}
        )
        with one_core(KernelRidge):
            return blend.errors

    def _model(self, encoders: Sequence[str], most: int | None) -> KernelRidge:
        first, second, *_ = *encoders, None, None
        settings = RidgeSettings(encoder=first or NONE, second_encoder=second, passages=most)
        return KernelRidge(settings, task_of(self.corpus.info))
