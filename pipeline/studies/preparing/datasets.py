"""Load the data that a job trains on, with the vectors of its frozen encoder."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from ...corpora.constructions import negation_pairs
from ...corpora.corpus import DEV, POOL, TEST, TRAIN, UNLABELLED
from ...features.cache import encoded_texts
from ...features.encoded import EncodedTexts
from ...features.sources import locate
from ...models.base import Model, Unit
from ...models.registry import entry_for
from ...training.dataset import Dataset, task_of
from ...workspace import Workspace
from ..plan import Job

Key = tuple[Path, Path | None, tuple[Any, ...] | None]


@dataclass
class Datasets:
    """Jobs' data, each loaded once. Texts are encoded here, in the driver, so no worker needs the encoder."""

    workspace: Workspace
    jobs: dict[str, Job] = field(default_factory=dict)  # by trial, if their study has only just been planned
    loaded: dict[Key, Dataset] = field(default_factory=dict)

    def key(self, job: Job) -> Key:
        """Return what is equal for jobs that share their data."""
        kind, settings = _model_of(job)
        if not (sources := kind.frozen_encoders(settings)):
            return job.corpus, job.trees, None
        deciding = repr([getattr(settings, name) for name in kind.decides_what_is_encoded])
        return job.corpus, job.trees, (*sources, settings.unit, kind.reads_columns, deciding)

    def of(self, job: Job) -> Dataset:
        if (key := self.key(job)) not in self.loaded:
            dataset, (kind, settings) = Dataset.load(job.corpus, job.vocabulary, job.trees), _model_of(job)
            for source in kind.frozen_encoders(settings):
                others = kind.also_encoded(settings, task_of(dataset.corpus.info, dataset.corpus.unlabelled_texts))
                texts = chain(_texts_read(dataset, settings.unit, by_column=kind.reads_columns), others)
                parts = (part for text in texts for part in kind.encoded_of(settings, text))
                dataset.encoded[source] = encoded_in(self.workspace, parts, source)
            self.loaded[key] = dataset
        return self.loaded[key]


def encoded_in(workspace: Workspace, texts: Iterable[str], source: tuple[str, ...]) -> EncodedTexts:
    return encoded_texts(texts, locate(*source), workspace.encoded, may_use_gpu=workspace.params.gpu_share > 0)


def _model_of(job: Job) -> tuple[type[Model], Any]:
    kind = entry_for(job.spec.model).model
    return kind, kind.Settings.model_construct(**job.spec.settings)


def _texts_read(dataset: Dataset, unit: Unit, by_column: bool) -> Iterator[str]:
    """Yield every text that a trial trains on, is tested on or is probed with."""
    corpus = dataset.corpus
    if by_column and (cells := dataset.sentences("text").cells) is not None:
        yield from cells[:, [column.kind == "text" for column in corpus.info.inputs]].ravel()
        return
    yield from corpus.sentences["text"].take(corpus.rows(TRAIN, POOL, DEV, TEST)).to_pylist()
    if corpus.info.paired:
        yield from corpus.sentences["pair"].to_pylist()
    if not dataset.has_phrases:
        return
    for rows in (corpus.rows(TRAIN, POOL), corpus.rows(TRAIN, POOL, DEV)):
        texts = dataset.training_examples("text", unit, rows).texts
        yield from () if texts is None else texts
    tested = corpus.rows(TEST, POOL)
    nodes = dataset.nodes(tested, "text")[1]
    assert nodes.texts is not None
    yield from nodes.texts[nodes.labels != UNLABELLED]
    if not corpus.info.own:
        for pair in negation_pairs(list(zip(tested.tolist(), dataset.trees(tested), strict=True))):
            yield from (" ".join(tree.leaves) for tree in (pair.plain, pair.negated))
