"""Turn a design and its prepared data into trials with ids."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from sentlab.pipeline.models.registry import Entry, entry_for
from sentlab.pipeline.parsing.shapes import GOLD
from sentlab.pipeline.storage import Json, file_sha256, read_json
from sentlab.pipeline.studies.design import Design
from sentlab.pipeline.studies.folders import DataFolders
from sentlab.pipeline.studies.study import Failure, Study
from sentlab.pipeline.training.code import training_code_hash
from sentlab.pipeline.training.spec import TrialSpec

# Diagnostics and export need some weights, but a TextCNN's take 20 MB.
SEEDS_WITH_WEIGHTS = 3


@dataclass(frozen=True)
class Job:
    spec: TrialSpec
    title: str
    arm: str  # the first, if several share the trial
    model: str  # as that arm names it
    # A finished trial that is only being logged has no data.
    corpus: Path = Path()
    vocabulary: Path = Path()
    vectors: Path | None = None
    trees: Path | None = None
    cost: float = 0  # compared only with other jobs'
    searching: bool = False

    @property
    def keep_model(self) -> bool:
        return self.spec.fold == 0 and self.spec.seed < SEEDS_WITH_WEIGHTS


@dataclass(frozen=True)
class Plan:
    study: Study
    jobs: dict[str, Job]

    def without(self, failed: dict[str, str]) -> "Plan":
        """An arm that lacks a trial is left out whole, so that no mean is short of a seed."""
        rows, failures = [], list(self.study.failures)
        for row in self.study.rows:
            lacking = [trial for candidate in row.candidates for trial in candidate.trials if trial in failed]
            failures += [
                Failure(corpus=row.corpus, arm=row.arm, trial=self.jobs[t].title, reason=failed[t]) for t in lacking
            ]
            rows += [] if lacking else [row]
        corpora = {row.corpus: self.study.corpora[row.corpus] for row in rows}
        study = self.study.model_copy(update={"rows": rows, "corpora": corpora, "failures": failures})
        return Plan(study, {trial: self.jobs[trial] for trial in study.trial_ids()})


def plan_study(design: Design, folders: DataFolders, git_commit: str | None) -> Plan:
    grid = design.grid
    rows = [row.model_copy(deep=True) for row in design.rows]
    study = Study(
        grid=grid.name, **grid.model_dump(include={"description", "seeds", "metric"}), rows=rows, git_commit=git_commit
    )
    study.vector_sources = list(design.vectors())
    jobs: dict[str, Job] = {}
    for row in study.rows:
        entry, corpus, vocabulary = entry_for(row.model), folders.corpus(row.corpus), folders.vocabulary(row.corpus)
        study.corpora[row.corpus] = read_json(corpus / "corpus.json")
        common = {
            "corpus": study.corpora[row.corpus]["hash"],
            "vocabulary": file_sha256(vocabulary)[:16],
            "code": training_code_hash(entry),
        }
        for candidate in row.candidates:
            hashes, vectors, trees = dict(common), None, None
            if outside := entry.model.fingerprint(entry.model.Settings(**candidate.settings)):
                hashes["outside"] = outside
            if source := design.source_of(candidate.settings):
                vectors = folders.vectors(row.corpus, source)
                about = study.vectors.setdefault(row.corpus, {})[source.source] = read_json(vectors / "vectors.json")
                hashes["vectors"] = about["hash"]
            if (kind := candidate.settings.get("trees", GOLD)) != GOLD:
                trees = folders.trees(row.corpus, kind)
                about = study.trees.setdefault(row.corpus, {})[kind] = read_json(trees / "trees.json")
                hashes["trees"] = about["hash"]
            for seed, fold in product(range(grid.seeds), range(row.folds)):
                spec = TrialSpec(
                    corpus=row.corpus,
                    model=entry.family,
                    settings=candidate.settings,
                    seed=seed,
                    fold=fold,
                    metric=grid.metric,
                    hashes=hashes,
                )
                candidate.trials.append(spec.id)
                cost = _cost(entry, candidate.settings, sum(study.corpora[row.corpus]["rows"].values()))
                data = corpus, vocabulary, vectors, trees
                jobs.setdefault(spec.id, Job(spec, study.trial_title(row, spec), row.arm, row.model, *data, cost))
    return Plan(study, jobs)


def _cost(entry: Entry, settings: Json, rows: int) -> float:
    # A treebank's distinct phrases hold about five times the words of its sentences.
    phrases = 5 if settings["unit"] != "sentences" and entry.model.reads != "trees" else 1
    return entry.model.slowness * rows * phrases * min(settings.get("epochs", 1), 3 * settings.get("patience", 1))
