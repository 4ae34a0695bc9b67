"""Real trials for the benchmarks to time, prepared as `sentlab tune` prepares them."""

from functools import cache
from pathlib import Path

from pipeline.corpora.corpus import Corpus
from pipeline.sweep.arms import Overrides
from pipeline.sweep.design import design_study
from pipeline.sweep.grid import load_grid
from pipeline.sweep.plan import Job, plan_study
from pipeline.training.dataset import Dataset
from pipeline.vectors.matrix import WordVectors
from pipeline.vectors.vocabulary import Vocabulary
from pipeline.workspace import Workspace
from stages.prepare import prepare


def jobs_for(overrides: Overrides) -> list[Job]:
    workspace = Workspace.find()
    design = design_study(load_grid("sst2", workspace), overrides)
    return list(plan_study(design, prepare(design, workspace), None).jobs.values())


def data_of(job: Job) -> tuple[Dataset, WordVectors | None]:
    return _dataset(job.corpus, job.vocabulary), WordVectors.load(job.vectors) if job.vectors else None


@cache
def _dataset(corpus: Path, vocabulary: Path) -> Dataset:
    return Dataset(Corpus.load(corpus), Vocabulary.load(vocabulary))
