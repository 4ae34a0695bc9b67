"""Train one trial: a pure function of its spec and its data."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..corpora.corpus import DEV, POOL, TEST, TRAIN, UNLABELLED
from ..corpora.splits import Split, counted_rows, split_rows
from ..forms.predictions import Predictions
from ..identity.spec import TrialSpec
from ..messages import SentlabError
from ..metrics.metric import METRICS
from ..models.base import Model, Unit
from ..models.examples import Examples
from ..models.heads.base import head_of
from ..models.heads.known_words import CorpusWords
from ..models.registry import entry_for
from ..models.task import Weights
from ..storage import Json
from ..vectors.vocabulary import WordVectors
from .dataset import Dataset, task_of
from .learning import Chance, is_still_rising
from .sampling import sample_rows

AT_CHANCE, CUT_SHORT = "at_chance", "cut_short"

_MOST_REPEATS = 20
# Patience starts after this epoch at the latest, so that a trial with nothing to learn ends whatever its `epochs`.
_LONGEST_WAIT = 25


class Fit:
    """One model's training. Run through `epochs()`; the model then holds the weights of its best epoch on dev."""

    def __init__(
        self,
        spec: TrialSpec,
        dataset: Dataset,
        vectors: WordVectors | None,
        device: str = "cpu",
        split: Split | None = None,
    ) -> None:
        self.spec, self.dataset, self.started_at = spec, dataset, time.time()
        kind, info = entry_for(spec.model).model, dataset.corpus.info
        settings, self.form, self.metric = kind.Settings(**spec.settings), info.task_form, METRICS[spec.metric]
        self.split = split or split_rows(dataset.corpus, spec.seed, spec.fold)
        if info.leave_one_out and not split and not kind.traits_with(settings).reads_input:
            # A dev file's commonest class may be in no tested row, and a baseline should not be so easy to beat.
            self.split = self.split._replace(train=dataset.corpus.rows(TRAIN, POOL))
        sample = sample_rows(dataset.corpus, self.split.train, settings.rows_per_class, spec.seed, spec.fold)
        self.split = self.split._replace(train=sample.rows)
        self._unit: Unit = settings.unit or "phrases"
        if self._unit == "phrases" and settings.rows_per_class is not None:
            self._unit = "glue"  # a sentence with no class is in no sample, and so neither are its phrases
        head = head_of(info.form)
        reads = "text" if head.reads_pieces else kind.reads
        train = dataset.training_examples(reads, self._unit, self.split.train).seeing(settings.sees)
        if settings.longest and settings.rows_per_class != 0:
            train = self._no_longer_than(settings.longest, train)
        sentences = dataset.sentences(reads)
        words = CorpusWords(dataset.words(reads), vectors, train, sentences.take(self.split.train), bool(info.own))
        known = head.trial_words(words)
        self._as_served = known.as_served
        task = task_of(info, sample.unlabelled + dataset.corpus.unlabelled_texts)
        task = replace(task, words=known.words, vectors=known.vectors, target_words=known.target_words, seed=spec.seed)
        task = replace(task, class_of_node_label=dataset.class_of_node_label, paired=train.second is not None)
        self.model: Model = kind(settings, replace(task, encoded=dataset.encoded, device=device))
        self.train = known.as_served(train)
        self.sentences = known.as_served(sentences.seeing(settings.sees))
        self.curve: list[Json] = []
        self.best_epoch = self.resumed_after_epoch = 0
        self.best_weights: Weights = {}

    def _no_longer_than(self, longest: int, train: Examples) -> Examples:
        train = train.take(np.flatnonzero(train.lengths <= longest))
        if self.form.classes and len(np.unique(self.form.mentions(train.labels)[1])) < 2:
            raise SentlabError(f"`longest: {longest}` leaves fewer than two classes to train on; raise it")
        if not len(train):
            raise SentlabError(f"`longest: {longest}` leaves no rows to train on; raise it")
        return train

    @property
    def best_score(self) -> float:
        return self.curve[self.best_epoch - 1]["dev_score"] if self.best_epoch else self.metric.worst

    @property
    def is_over(self) -> bool:
        epochs, patience = (getattr(self.model.settings, name, 1) for name in ("epochs", "patience"))
        # Some models sit at chance for several epochs while their loss falls. The best of many is often a little over.
        is_waiting = self._is_at_chance(standard_errors=2)
        start = max(self.best_epoch, _LONGEST_WAIT) if is_waiting else self.best_epoch
        return len(self.curve) >= min(epochs, start + patience)

    def warnings(self) -> list[str]:
        """Return the codes of what was wrong with a finished trial's training. Only dev is consulted.

        AT_CHANCE: a model that reads its input did no better, beyond noise, than it could have done without.
        CUT_SHORT: dev was still clearly rising at the last epoch that `epochs` allows.
        """
        scores = [epoch["dev_score"] for epoch in self.curve]
        found = {
            AT_CHANCE: self._is_at_chance(standard_errors=1),
            CUT_SHORT: is_still_rising(scores, len(self.split.dev), self.spec.metric),
        }
        return [code for code, holds in found.items() if holds]

    def _is_at_chance(self, standard_errors: float) -> bool:
        if not self.curve or not self.model.traits_with(self.model.settings).reads_input:
            return False
        return not self._chance.is_beaten_by(self.best_score, standard_errors)

    @cached_property
    def _chance(self) -> Chance:
        return Chance.of(self.form, self.sentences.labels[self.split.dev], self.spec.metric)

    @cached_property
    def weighted(self) -> Examples:
        """Return the training rows, with rare classes repeated if they are to be weighted. That works in any model."""
        if self.model.settings.class_weights == "none":
            return self.train
        train = self.train if self.train.groups is not None else replace(self.train, groups=np.arange(len(self.train)))
        return train.take(np.repeat(np.arange(len(train)), self._repeats))

    @cached_property
    def _repeats(self) -> np.ndarray:
        repeats, labels = np.ones(len(self.train), np.int64), self.train.labels
        if self.model.settings.class_weights == "none":
            return repeats
        counts = np.bincount(labels[labels != UNLABELLED])
        for label in np.flatnonzero(counts):
            total = min(counts.max(), _MOST_REPEATS * counts[label])
            repeats[labels == label] = np.diff(np.arange(counts[label] + 1) * total // counts[label])
        return repeats

    def epochs(self) -> Iterator[Json]:
        """Yield a record per epoch, for the caller to log."""
        dev = self.sentences.take(self.split.dev)
        while not self.is_over:
            epoch, started = len(self.curve) + 1, time.perf_counter()
            loss = self.model.train_epoch(self.weighted, epoch)
            outputs, weights = self.outputs(self.split.dev), self.model.weights()
            # The weights too: a max or a ReLU can hide a NaN, and leave a model that only looks weak.
            numbers = (array for array in (outputs, *weights.values()) if array.dtype != object)
            if not math.isfinite(loss or 0) or any(np.isnan(array).any() for array in numbers):
                raise SentlabError(f"training diverged in epoch {epoch} (loss {loss}); lower the learning rate")
            answers = self.form.held_out_answers(self.split.dev, dev.labels, outputs, self.spec.metric)
            score = self.form.score(answers, self.spec.metric).value
            if not self.best_epoch or self.metric.merit(score) > self.metric.merit(self.best_score):
                self.best_weights, self.best_epoch = weights, epoch
            seconds = time.perf_counter() - started
            self.curve.append({"epoch": epoch, "train_loss": loss, "dev_score": score, "seconds": seconds})
            yield self.curve[-1]
        self.model.load_weights(self.best_weights)

    @cached_property
    def _on_dev(self) -> np.ndarray:
        return self.outputs(self.split.dev)

    def outputs(self, rows: np.ndarray) -> np.ndarray:
        """Return the model's outputs for some rows. If it was trained on them, they are its held-out ones."""
        is_own = np.isin(rows, self.split.train) & bool(self.dataset.corpus.info.leave_one_out)
        if not is_own.any():
            return self.model.predict(self.sentences.take(rows))
        first_copies = np.cumsum(self._repeats) - self._repeats
        outputs = self.model.held_out(self.weighted)[first_copies[np.searchsorted(self.split.train, rows * is_own)]]
        outputs[~is_own] = self.model.predict(self.sentences.take(rows[~is_own]))
        return outputs

    @cached_property
    def rule(self) -> Json:
        """What turns the trained model's outputs into answers, as its dev rows give it."""
        return self.form.fit_rule(self._on_dev, self.sentences.labels[self.split.dev], self.spec.metric)

    def predictions(self) -> pa.Table:
        """Return the answers to each row that was held out. `row` is its place in the corpus."""
        form, metric, (_, dev_rows, test_rows) = self.form, self.spec.metric, self.split
        as_read = self.dataset.sentences("tokens") if self.model.output_head.reads_pieces else self.sentences
        on_dev_rows = form.held_out_answers(dev_rows, self.sentences.labels[dev_rows], self._on_dev, metric)
        parts = {DEV: on_dev_rows, TEST: self._test_answers(self.outputs(test_rows), on_dev_rows)}
        if (
            len(rest := np.setdiff1d(self.split.train, [*dev_rows, *test_rows]))
            and self.dataset.corpus.info.leave_one_out
        ):
            parts[TRAIN] = form.answers(rest, self.sentences.labels[rest], self.outputs(rest), self.rule)
        found = Predictions.joined(list(parts.values()))
        columns = {
            "split": pa.array([split for split, part in parts.items() for _ in part.rows]).dictionary_encode(),
            "row": found.rows.astype(np.int32),
            **form.to_table(found),
            "length": as_read.lengths[found.rows].astype(np.int32),
            "seen": self._seen_in_training(found.rows),
        }
        if (corpus := self.dataset.corpus).info.own:
            columns["counted"] = np.isin(found.rows, counted_rows(corpus))
        return pa.table(columns | self.model.output_head.word_facts(self.train, self.sentences.take(found.rows)))

    def _test_answers(self, outputs: np.ndarray, on_dev: Predictions) -> Predictions:
        rows = self.split.test
        found = self.form.answers(rows, self.sentences.labels[rows], outputs, self.rule)
        if not np.isin(rows, on_dev.rows).any():
            return found
        # Rows that are left out in turn are the dev rows too, and none may be answered by a rule that it helped to fit.
        others = found.take(np.flatnonzero(~np.isin(rows, on_dev.rows)))
        return Predictions.joined([on_dev, others]).in_order()

    def _seen_in_training(self, rows: np.ndarray) -> list[bool]:
        """Say which rows were trained on. Tokens decide, whatever the model reads, so that arms agree."""
        if self.dataset.corpus.info.leave_one_out == TEST:
            return [False] * len(rows)
        keys = list(self.dataset.sentences("tokens").take(rows).keys())
        trained = self.dataset.training_examples("tokens", self._unit, self.split.train)
        seen = set(keys).intersection(trained.take(trained.lengths <= (self.model.settings.longest or np.inf)).keys())
        return [key in seen for key in keys]

    @cached_property
    def test_nodes(self) -> tuple[np.ndarray, Examples, np.ndarray]:
        """Return each test node's sentence, words and predicted class. A sentence model reads the words under it."""
        rows, nodes = self.dataset.nodes(self.split.test, self.model.reads)
        if hasattr(self.model, "predict_nodes"):
            return rows, nodes, self.model.predict_nodes(self.sentences.take(self.split.test)).argmax(axis=1)
        predicted, scored = np.zeros(len(nodes), np.int64), np.flatnonzero(nodes.labels != UNLABELLED)
        distinct, copy_of = nodes.take(scored).distinct()
        predicted[scored] = self.model.predict(self._as_served(distinct)).argmax(axis=1)[copy_of]
        return rows, nodes, predicted

    def node_predictions(self) -> pa.Table:
        """Return the predicted class of each test node that has a label."""
        rows, nodes, predicted = self.test_nodes
        columns = {"row": rows, "length": nodes.lengths, "label": nodes.labels, "predicted": predicted}
        return pa.table({name: column[nodes.labels != UNLABELLED].astype(np.int32) for name, column in columns.items()})
