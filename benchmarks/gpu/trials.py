"""Trials on a corpus. Random numbers stand in for pretrained word vectors, so that none have to be fetched."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.identity.spec import TrialSpec
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.models.embedding import RANDOM
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.randomness import stream
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.vectors.vocabulary import Vocabulary, WordVectors


@dataclass(frozen=True)
class Trials:
    """Where trials get their data and encoder. With the device "cpu", the CPU runs what a GPU would."""

    corpus: str
    encoder: str
    device: str

    @property
    def dataset(self) -> Dataset:
        return _dataset(self.corpus)

    def of(self, name: str, **changes: Any) -> tuple[TrialSpec, Dataset, WordVectors | None]:
        """Return a trial on whole sentences. Of `changes`, a model takes the settings that it has."""
        entry = entry_for(name)
        unit = "glue" if entry.model.reads == "trees" else "sentences"
        changes = {"unit": unit, "trees": "gold", "encoder": self.encoder} | changes
        known = {key: value for key, value in changes.items() if key in entry.model.Settings.model_fields}
        info = self.dataset.corpus.info
        given = entry.model.Settings.defaults_for(info.form, info.paired) | entry.pinned | known
        settings = entry.model.Settings(**given).model_dump(mode="json")
        spec = TrialSpec(
            corpus=self.corpus,
            model=entry.family,
            settings=settings,
            seed=0,
            fold=0,
            metric=info.task_form.metrics[0],
            hashes={},
        )
        return spec, self.dataset, None if settings.get("vectors", RANDOM) == RANDOM else _vectors(self.corpus)

    def on_the_gpu(self, fit: Fit) -> Model:
        """Return an untrained twin of the fit's model."""
        return type(fit.model)(fit.model.settings, replace(fit.model.task, device=self.device, compiled=False))


@cache
def _dataset(corpus: str) -> Dataset:
    recipe = recipe_for(corpus)
    read = recipe.read(list(map(locate, recipe.sources)))
    return Dataset(read, Vocabulary.of(read))


@cache
def _vectors(corpus: str) -> WordVectors:
    words = len(_dataset(corpus).vocabulary.words)
    return WordVectors(stream(0, "vectors").standard_normal((words, 300), np.float32) / 8, np.arange(words) > 0)
