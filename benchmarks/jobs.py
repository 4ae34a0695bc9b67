"""Real trials for the benchmarks to time, prepared as `sentlab tune` prepares them."""

from functools import cache
from pathlib import Path

from sentlab.pipeline.corpora.corpus import Corpus
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study
from sentlab.pipeline.studies.grid import load_grid
from sentlab.pipeline.studies.plan import Job, plan_study
from sentlab.pipeline.studies.preparing.preparation import prepare
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.vectors.vocabulary import Vocabulary, WordVectors
from sentlab.pipeline.workspace import Workspace


def jobs_for(overrides: Overrides) -> list[Job]:
    workspace = Workspace.find()
    design = design_study(load_grid("sst2", workspace), overrides)
    return list(plan_study(design, prepare(design, workspace), None).jobs.values())


def data_of(job: Job) -> tuple[Dataset, WordVectors | None]:
    return _dataset(job.corpus, job.vocabulary), WordVectors.load(job.vectors) if job.vectors else None


@cache
def _dataset(corpus: Path, vocabulary: Path) -> Dataset:
    return Dataset(Corpus.load(corpus), Vocabulary.load(vocabulary))
