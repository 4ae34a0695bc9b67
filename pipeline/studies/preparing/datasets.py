"""Load the data that a job trains on, with the vectors of its frozen encoder."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...corpora.constructions import negation_pairs
from ...corpora.corpus import DEV, POOL, TEST, TRAIN, UNLABELLED
from ...features.cache import encoded_texts
from ...features.sources import locate
from ...models.base import Unit
from ...models.registry import entry_for
from ...training.dataset import Dataset
from ...workspace import Workspace
from ..plan import Job

Key = tuple[Path, Path | None, tuple[tuple[str, ...], Unit] | None]


@dataclass
class Datasets:
    """Jobs' data, each loaded once. Texts are encoded here, in the driver, so no worker needs the encoder."""

    workspace: Workspace
    jobs: dict[str, Job] = field(default_factory=dict)  # by trial, if their study has only just been planned
    loaded: dict[Key, Dataset] = field(default_factory=dict)

    def key(self, job: Job) -> Key:
        """Return what is equal for jobs that share their data."""
        kind = entry_for(job.spec.model).model
        encoder = kind.frozen_encoder(kind.Settings.model_construct(**job.spec.settings))
        return job.corpus, job.trees, (encoder, job.spec.settings["unit"]) if encoder else None

    def of(self, job: Job) -> Dataset:
        if (key := self.key(job)) not in self.loaded:
            dataset = Dataset.load(job.corpus, job.vocabulary, job.trees)
            if wanted := key[2]:
                encoder, unit = wanted
                encoded = encoded_texts(
                    _texts_read(dataset, unit),
                    locate(*encoder),
                    self.workspace.encoded,
                    may_use_gpu=self.workspace.params.gpu_share > 0,
                )
                dataset = replace(dataset, encoded=encoded)
            self.loaded[key] = dataset
        return self.loaded[key]


def _texts_read(dataset: Dataset, unit: Unit) -> Iterator[str]:
    """Yield every text that a trial trains on, is tested on or is probed with."""
    corpus = dataset.corpus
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
