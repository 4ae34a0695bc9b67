"""Turn a design and its prepared data into trials with ids."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import ceil
from pathlib import Path

import pyarrow.compute as pc

from ..catalog.recipes import recipe_for
from ..corpora.corpus import Corpus
from ..identity.spec import TrialSpec
from ..models.heads.base import head_of
from ..models.registry import entry_for
from ..models.task import DataSize
from ..parsing.shapes import GOLD
from ..storage import Json, file_sha256, read_json, read_table
from .design import Design
from .preparing.folders import DataFolders
from .study import Dropped, Failure, Study

# Diagnostics and export need some weights, but a TextCNN's take 20 MB.
SEEDS_WITH_WEIGHTS = 3
# Measured: a worker with torch imported, and what a trial makes of each token of its corpus.
_WORKER_BYTES, _BYTES_PER_TOKEN = 500_000_000, 200
# Ray reuses a worker only for a trial that asks for the same, so estimates are rounded up to this.
_MEGABYTE_STEP = 250


@dataclass(frozen=True)
class Job:
    """A trial to run, with the folders of its data."""

    spec: TrialSpec
    title: str
    arm: str  # the first, if several share the trial
    model: str  # as that arm names it
    # A finished trial that is only being logged has no data.
    corpus: Path = Path()
    vocabulary: Path = Path()
    vectors: Path | None = None
    trees: Path | None = None
    size: DataSize = DataSize(0, 0, 0, None)  # noqa: RUF009  (it is frozen)
    searching: bool = False
    gpu_share: float | None = None  # in place of the usual one, once that has proved too small

    @property
    def keep_model(self) -> bool:
        return self.spec.fold == 0 and self.spec.seed < SEEDS_WITH_WEIGHTS

    @cached_property
    def seconds(self) -> float:
        """A rough estimate of its time."""
        kind, settings = entry_for(self.spec.model).model, self.spec.settings
        # A treebank's distinct phrases hold about five times the words of its sentences.
        phrases = 5 if settings["unit"] != "sentences" and kind.reads != "trees" else 1
        epochs = min(settings.get("epochs", 1), 3 * settings.get("patience", 1))
        return kind.slowness * self.size.tokens * phrases * epochs / 1e6

    @cached_property
    def megabytes(self) -> int:
        """A rough estimate of its memory."""
        kind = entry_for(self.spec.model).model
        # Unchecked, since a search may propose settings that clash, and its trial is what should say so.
        model_bytes = kind.memory_needed(kind.Settings.model_construct(**self.spec.settings), self.size)
        megabytes = (_WORKER_BYTES + _BYTES_PER_TOKEN * self.size.tokens + model_bytes) / 1e6
        return _MEGABYTE_STEP * ceil(megabytes / _MEGABYTE_STEP)


@dataclass(frozen=True)
class Plan:
    study: Study
    jobs: dict[str, Job]

    def without(self, failed: dict[str, str]) -> "Plan":
        """Return the plan without each arm that lacks a trial, so that no mean is short of a seed."""
        rows, failures = [], list(self.study.failures)
        for row in self.study.rows:
            lacking = [trial for trial in row.trials if trial in failed]
            failures += [
                Failure(corpus=row.corpus, arm=row.arm, trial=self.jobs[t].title, reason=failed[t]) for t in lacking
            ]
            rows += [] if lacking else [row]
        corpora = {row.corpus: self.study.corpora[row.corpus] for row in rows}
        arms = {(row.corpus, row.arm) for row in rows}
        whole = [of for of in self.study.ensembles if all((of.corpus, member) in arms for member in of.members)]
        return self._with(rows=rows, corpora=corpora, failures=failures, ensembles=whole)

    def first(self, trials: int, but: Collection[str]) -> "Plan":
        """Return a plan of only each candidate's first trials, without the arms named in `but`."""
        rows = [row.model_copy(deep=True) for row in self.study.rows if row.arm not in but]
        for candidate in (candidate for row in rows for candidate in row.candidates):
            del candidate.trials[trials:]
        return self._with(rows=rows)

    def dropping(self, dropped: Dropped) -> "Plan":
        """Return the plan without one arm. An ensemble goes on without it, if it has two other members."""
        rest = [
            of.model_copy(update={"members": [m for m in of.members if m != dropped.arm]})
            for of in self.study.ensembles
        ]
        return self._with(
            rows=[row for row in self.study.rows if row.arm != dropped.arm],
            ensembles=[ensemble for ensemble in rest if len(ensemble.members) > 1],
            dropped=[*self.study.dropped, dropped],
        )

    def with_seeds(self, counts: Mapping[tuple[str, str], int]) -> "Plan":
        """Return the plan with more seeds for some rows, which are named by their corpus and arm."""
        study, jobs = self.study.model_copy(deep=True), dict(self.jobs)
        for row in (row for row in study.rows if (row.corpus, row.arm) in counts):
            row.seeds, row.choosing_seeds = counts[row.corpus, row.arm], study.seeds
            for candidate in row.candidates:
                first = self.jobs[candidate.trials[0]]
                for seed, fold in list(product(range(row.seeds), range(row.folds)))[len(candidate.trials) :]:
                    spec = TrialSpec(**first.spec.model_dump() | {"seed": seed, "fold": fold})
                    candidate.trials.append(spec.id)
                    title = study.trial_title(row, spec)
                    jobs.setdefault(spec.id, replace(first, spec=spec, title=title, arm=row.arm, model=row.model))
        return Plan(study, jobs)

    def _with(self, **changes: object) -> "Plan":
        study = self.study.model_copy(update=changes)
        return Plan(study, {trial: self.jobs[trial] for trial in study.trial_ids()})


def _columns_of(corpus: str) -> Json:
    """Return which columns of a user's file were read, for the models that are saved from this study."""
    own = recipe_for(corpus).own
    return {"columns": own.columns} if own else {}


def plan_study(design: Design, folders: DataFolders, git_commit: str | None) -> Plan:
    grid = design.grid
    rows = [row.model_copy(deep=True) for row in design.rows]
    metric = rows[0].metric if rows else grid.metric or "accuracy"
    study = Study(
        grid=grid.name, description=grid.description, seeds=grid.seeds, metric=metric, rows=rows, git_commit=git_commit
    )
    study.vector_sources, study.ensembles = list(design.vectors()), design.ensembles
    study.margin, study.favourite = grid.margin, design.favourite
    jobs: dict[str, Job] = {}
    for row in study.rows:
        model, corpus, vocabulary = design.models[row.model], folders.corpus(row.corpus), folders.vocabulary(row.corpus)
        study.corpora[row.corpus] = read_json(corpus / "corpus.json") | _columns_of(row.corpus)
        common = {
            "corpus": study.corpora[row.corpus]["hash"],
            "vocabulary": file_sha256(vocabulary)[:16],
            "code": model.code,
            "task": model.task_code[recipe_for(row.corpus).info.form],
        }
        size_of_corpus = _size_of(corpus, vocabulary)
        for candidate in row.candidates:
            hashes, vectors, trees, size = dict(common), None, None, size_of_corpus
            if model.has_fingerprint and (outside := _fingerprint(row.model, candidate.settings)):
                hashes["outside"] = outside
            if source := design.source_of(candidate.settings):
                vectors = folders.vectors(row.corpus, source)
                about = study.vectors.setdefault(row.corpus, {})[source.source] = read_json(vectors / "vectors.json")
                hashes["vectors"], size = about["hash"], replace(size, vector_dim=about["dim"])
            if (kind := candidate.settings.get("trees", GOLD)) != GOLD:
                trees = folders.trees(row.corpus, kind)
                about = study.trees.setdefault(row.corpus, {})[kind] = read_json(trees / "trees.json")
                hashes["trees"] = about["hash"]
            for seed, fold in product(range(row.seeds or grid.seeds), range(row.folds)):
                spec = TrialSpec(
                    corpus=row.corpus,
                    model=model.family,
                    settings=candidate.settings,
                    seed=seed,
                    fold=fold,
                    metric=row.metric,
                    hashes=hashes,
                )
                candidate.trials.append(spec.id)
                data = corpus, vocabulary, vectors, trees
                jobs.setdefault(spec.id, Job(spec, study.trial_title(row, spec), row.arm, row.model, *data, size))
    return Plan(study, jobs)


def _fingerprint(model: str, settings: Json) -> str | None:
    kind = entry_for(model).model
    return kind.fingerprint(kind.Settings(**settings))


def _size_of(corpus: Path, vocabulary: Path) -> DataSize:
    loaded = Corpus.load(corpus)
    columns = ["tokens", "pair_tokens"] if loaded.info.paired else ["tokens"]
    tokens = sum(len(pc.list_flatten(loaded.sentences[column])) for column in columns)
    outputs = head_of(loaded.info.form).output_count(loaded.info.classes)
    return DataSize(len(read_table(vocabulary)), tokens, outputs, None)
