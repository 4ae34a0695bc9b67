"""Turn a design and its prepared data into trials with ids."""

import inspect
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from pipeline.models.base import Model, Settings
from pipeline.models.registry import Entry, entry_for
from pipeline.storage import file_sha256, read_json
from pipeline.sweep.design import Design
from pipeline.sweep.folders import DataFolders
from pipeline.sweep.study import Study
from pipeline.training.code import code_hash, module_file
from pipeline.training.spec import TrialSpec

# Diagnostics and export need some weights, but a TextCNN's take 20 MB.
SEEDS_WITH_WEIGHTS = 3


@dataclass(frozen=True)
class Job:
    spec: TrialSpec
    title: str
    corpus: Path
    vocabulary: Path
    vectors: Path | None

    @property
    def keep_model(self) -> bool:
        return self.spec.fold == 0 and self.spec.seed < SEEDS_WITH_WEIGHTS


@dataclass(frozen=True)
class Plan:
    study: Study
    jobs: dict[str, Job]


def plan_study(design: Design, folders: DataFolders, git_commit: str | None) -> Plan:
    grid = design.grid
    rows = [row.model_copy(deep=True) for row in design.rows]
    study = Study(
        grid=grid.name, **grid.model_dump(include={"description", "seeds", "metric"}), rows=rows, git_commit=git_commit
    )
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
            hashes, vectors = dict(common), None
            if outside := entry.model.fingerprint(entry.model.Settings(**candidate.settings)):
                hashes["outside"] = outside
            if source := design.source_of(candidate.settings):
                vectors = folders.vectors(row.corpus, source)
                about = study.vectors.setdefault(row.corpus, {})[source.source] = read_json(vectors / "vectors.json")
                hashes["vectors"] = about["hash"]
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
                title = f"{study.title(row, candidate.settings)} seed {seed}" + (
                    f" fold {fold}" if row.folds > 1 else ""
                )
                jobs.setdefault(spec.id, Job(spec, title, corpus, vocabulary, vectors))
    return Plan(study, jobs)


def training_code_hash(entry: Entry) -> str:
    """A plugin imports only `sentlab`, so the code it builds on is found through its base classes."""
    ancestors = [
        kind for kind in (*entry.model.__mro__, *entry.model.Settings.__mro__) if issubclass(kind, Model | Settings)
    ]
    return code_hash(module_file("pipeline.training.trial"), *(Path(inspect.getfile(kind)) for kind in ancestors))
