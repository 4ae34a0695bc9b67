"""Whether a GPU computes what the CPU does, and the same each time."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np

from benchmarks.gpu.trials import Trials
from sentlab.pipeline.features.frozen import FrozenEncoder
from sentlab.pipeline.features.sources import locate
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.models.tensors import Dropout
from sentlab.pipeline.randomness import stream
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.machine import one_core

SAME_WEIGHTS = 1e-5
# Adaptive optimisers magnify the rounding of a tiny gradient.
SAME_STEPS = 0.02
# Rounding may break a tie between two tags or words.
SAME_ANSWERS = 0.02
_ROWS = 60


@dataclass(frozen=True)
class Agreement:
    # When the CPU loads what the GPU trained: the largest gap between two probabilities or, where there are none, the
    # share of answers that differ.
    same_weights: float
    allowed: float
    # After each has trained for two epochs: the mean gap between their probabilities or weights, as a share of what the
    # second epoch changed.
    same_steps: float
    repeats: bool
    resumes: bool

    @property
    def holds(self) -> bool:
        return self.same_weights <= self.allowed and self.same_steps <= SAME_STEPS and self.repeats and self.resumes


def of_model(trials: Trials, name: str) -> Agreement:
    with one_core(entry_for(name).model, trials.device):
        fit = Fit(*trials.of(name))
        rows, asked = some_rows(fit, _ROWS), fit.sentences.take(fit.split.dev[:_ROWS])
        if fit.model.task.form == "tags":
            # A tagger takes a step for each length, and over many steps rounding alone would part the two devices.
            rows = rows.take(np.flatnonzero(np.isin(rows.lengths, np.bincount(rows.lengths).argsort()[-2:])))
        first, again, stopped, resumed = (trials.on_the_gpu(fit) for _ in range(4))
        for model, epoch in ((first, 1), (first, 2), (again, 1), (again, 2), (stopped, 1)):
            model.train_epoch(rows, epoch)
        resumed.load_weights(stopped.weights())
        resumed.load_optimiser_state(stopped.optimiser_state() or {})
        resumed.train_epoch(rows, 2)
        fit.model.load_weights(first.weights())
        return Agreement(
            *_gap_with_the_same_weights(fit.model, first, asked),
            same_steps=_gap_after_training(trials, name, rows, asked),
            repeats=_have_equal_weights(first, again),
            resumes=_have_equal_weights(first, resumed),
        )


def _have_equal_weights(first: Model, second: Model) -> bool:
    theirs = second.weights()
    return all(np.array_equal(array, theirs[name]) for name, array in first.weights().items())


def _probabilities(model: Model, asked: Examples) -> np.ndarray | None:
    if model.task.form in ("tags", "seq2seq"):
        return None
    return np.exp(np.concatenate(model.predict(asked))) if model.task.form == "lm" else model.predict(asked)


def _gap_with_the_same_weights(cpu: Model, gpu: Model, asked: Examples) -> tuple[float, float]:
    if (ours := _probabilities(cpu, asked)) is not None:
        return float(np.abs(ours - _probabilities(gpu, asked)).max()), SAME_WEIGHTS
    return 1 - float(np.mean(list(map(np.array_equal, cpu.predict(asked), gpu.predict(asked))))), SAME_ANSWERS


def some_rows(fit: Fit, count: int) -> Examples:
    return fit.train.take(stream(0, "rows").permutation(len(fit.train))[:count])


def _after_each_epoch(model: Model, rows: Examples, asked: Examples) -> Iterator[np.ndarray]:
    for epoch in (1, 2):
        model.train_epoch(rows, epoch)
        if (outputs := _probabilities(model, asked)) is None:
            outputs = np.concatenate([array.ravel() for array in model.weights().values()])
        yield outputs


def _gap_after_training(trials: Trials, name: str, rows: Examples, asked: Examples) -> float:
    """Train without dropout, which each device draws in its own way."""
    with _without_dropout(trials, name) as encoder, mock.patch.object(Dropout, "forward", lambda _, x: x):
        fit = Fit(*trials.of(name, dropout=0, inner_dropout=0, encoder=encoder))
        (halfway, cpu), (_, gpu) = (_after_each_epoch(of, rows, asked) for of in (fit.model, trials.on_the_gpu(fit)))
    return float(np.abs(gpu - cpu).mean() / np.abs(cpu - halfway).mean())


@contextmanager
def _without_dropout(trials: Trials, name: str) -> Iterator[str]:
    """Yield a copy of the encoder that has no dropout, if the model has an encoder."""
    with TemporaryDirectory() as folder:
        if "encoder" in entry_for(name).model.Settings.model_fields:
            shutil.copytree(locate(trials.encoder).folder, folder, dirs_exist_ok=True)
            config = json.loads(Path(folder, "config.json").read_text())
            Path(folder, "config.json").write_text(json.dumps(config | {key: 0 for key in config if "dropout" in key}))
        yield folder


def of_frozen_encoder(trials: Trials) -> float:
    """Return the largest gap between two entries of the texts' vectors."""
    texts = trials.dataset.corpus.sentences["text"][:_ROWS].to_pylist()
    files = locate(trials.encoder)
    cpu, gpu = (FrozenEncoder(files.folder, files.prompt, device).encode(texts) for device in ("cpu", trials.device))
    return float(np.abs(cpu - gpu).max())
