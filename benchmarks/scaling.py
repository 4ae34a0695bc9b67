"""Each stage's time and memory on generated treebanks of growing size."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.jobs import data_of
from benchmarks.race import Timing, alone
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.corpora.corpus import DEV, TEST, TRAIN
from sentlab.pipeline.corpora.treebank import build_treebank
from sentlab.pipeline.randomness import stream
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study
from sentlab.pipeline.studies.grid import Grid
from sentlab.pipeline.studies.plan import Plan, plan_study
from sentlab.pipeline.studies.preparing.folders import DataFolders
from sentlab.pipeline.studies.preparing.preparation import write_vectors, write_vocabularies
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.studies.stored.store import TrialStore
from sentlab.pipeline.studies.stored.trial_copies import write_results
from sentlab.pipeline.training.trial import run_trial

SIZES = (10_000, 100_000, 1_000_000)
_SHARES = {TRAIN: 0.8, DEV: 0.1, TEST: 0.1}
_CORPUS = "synthetic"
_MODELS = ["binb", "cnn-non-static", "rntn"]
_WORDS, _LONGEST = 50_000, 15


def measure() -> Iterator[str]:
    stages = {"parse": (_parse,), "embed": (_embed,), **{f"train {m}": (_train, m) for m in _MODELS}}
    timings: dict[str, list[Timing]] = {}
    for size in SIZES:
        with TemporaryDirectory() as folder:
            _generate(Path(folder), size)
            for name, (stage, *arguments) in (stages | {"evaluate": (_evaluate,)}).items():
                timings.setdefault(name, []).append(alone(stage, Path(folder), *arguments))  # type: ignore[arg-type]
    yield f"| seconds, added MB | {' | '.join(f'{size:,} sentences' for size in SIZES)} | last ratios |"
    yield "|---|" + "--:|" * (len(SIZES) + 1)
    for name, (*_, before, last) in timings.items():
        cells = [f"{timing.seconds:.1f}, {timing.added_megabytes:.0f}" for timing in timings[name]]
        ratios = f"{last.seconds / before.seconds:.1f}, {last.added_megabytes / before.added_megabytes:.1f}"
        yield f"| {name} | {' | '.join(cells)} | {ratios} |"


def _generate(folder: Path, size: int) -> None:
    """Balanced trees over words of Zipf's distribution, with random labels."""
    random = stream(0, "scaling")
    for split, share in _SHARES.items():
        lengths = random.integers(1, _LONGEST + 1, int(size * share))
        words = iter((_WORDS ** random.random(lengths.sum())).astype(int).tolist())
        labels = iter(random.choice([1, 3], 2 * lengths.sum()).tolist())
        with (folder / f"{split}.txt").open("w") as file:
            file.writelines(_tree(length, words, labels) + "\n" for length in lengths.tolist())


def _tree(length: int, words: Iterator[int], labels: Iterator[int]) -> str:
    if length == 1:
        return f"({next(labels)} w{next(words)})"
    return f"({next(labels)} {_tree(length // 2, words, labels)} {_tree(length - length // 2, words, labels)})"


def _grid() -> Grid:
    vectors = [{"source": "corpus", "epochs": 1}]
    settings = {"defaults": {"epochs": 1, "unit": "sentences"}, "vectors": vectors, "seeds": 1}
    return Grid.model_validate({"name": "scaling", "corpora": [_CORPUS], "arms": _MODELS, **settings})


def _plan(folder: Path) -> Plan:
    return plan_study(design_study(_grid(), Overrides()), DataFolders(folder), None)


def _parse(folder: Path) -> None:
    with contextlib.ExitStack() as files:
        lines = {split: files.enter_context((folder / f"{split}.txt").open()) for split in _SHARES}
        build_treebank(recipe_for(_CORPUS).info, lines).save(DataFolders(folder).corpus(_CORPUS))


def _embed(folder: Path) -> None:
    write_vocabularies([_CORPUS], DataFolders(folder))
    write_vectors(_grid().vectors[0], [_CORPUS], lambda source: folder / source.name, DataFolders(folder))


def _train(folder: Path, model: str) -> None:
    job = list(_plan(folder).jobs.values())[_MODELS.index(model)]
    out = folder / "trials" / job.spec.id
    out.mkdir(parents=True)
    list(run_trial(job.spec, *data_of(job), out, keep_model=False))


def _evaluate(folder: Path) -> None:
    results = Results(folder / "results")
    write_results(results, _plan(folder), TrialStore(folder / "trials"), [])
    write_report(results)
