"""Save one arm of a study as a model that stands alone."""

import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import torch

from sentlab.commands.prepare import prepare
from sentlab.pipeline.analysis.arms import TrainedArm, find_arm
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.corpora.corpus import DEV, POOL, TRAIN, CorpusInfo
from sentlab.pipeline.corpora.own.files import OwnFiles
from sentlab.pipeline.corpora.published.catalog import add_corpus
from sentlab.pipeline.corpora.splits import Split
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.parsing.parser import Parser
from sentlab.pipeline.parsing.shapes import GOLD, PARSED
from sentlab.pipeline.serving.packing import CONTENTS, pack
from sentlab.pipeline.storage import Json, read_json
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study
from sentlab.pipeline.studies.grid import ArmGroup, Grid, add_corpora
from sentlab.pipeline.studies.parsers import parser_for
from sentlab.pipeline.studies.plan import plan_study
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.studies.store import TrialStore
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.fit import Fit
from sentlab.pipeline.training.machine import describe_machine, one_core
from sentlab.pipeline.training.outcome import MODEL, Outcome
from sentlab.pipeline.training.saving import load_model
from sentlab.pipeline.training.spec import TrialSpec
from sentlab.pipeline.vectors.matrix import WordVectors
from sentlab.pipeline.workspace import Workspace
from sentlab.stages.context import Context

# Where a results folder that `fit` wrote says which files it read.
FIT = "fit.json"


def export(results: Results, name: str, corpus: str | None, out: Path, all_data: bool = False) -> None:
    check_model_folder(out)
    arm = find_arm(results, results.corpus_named(corpus), name)
    if not isinstance(arm, TrainedArm):
        raise SentlabError(f"{name} is another system's predictions, so there is no model to save")
    trials = [
        trial for trial in arm.choice.outcomes if trial.record["spec"]["settings"] == arm.choice.commonest_settings
    ]
    workspace = _home_of(results, trials[0].record["id"])
    _load_users_parts(results, workspace)
    store = TrialStore(workspace.trial_store)
    kept = [t for t in trials if store.has(t.record["id"]) and (store.root / t.record["id"] / MODEL).exists()]
    if kept and not all_data:
        record = max(kept, key=lambda trial: trial.dev_score).record
        model = load_model(store.root / record["id"] / MODEL)
        training = {"trial": record["id"], "epochs": record["best_epoch"], **record["trained_on"], **record["machine"]}
    else:
        record = trials[0].record
        model, training = _train_again(arm, trials[0], workspace, all_data)
    parser: Parser | None = None
    if record["spec"]["settings"].get("trees") in (GOLD, PARSED):
        parser = parser_for(arm.corpus, Context(workspace).sources)
    info = CorpusInfo(**results.study.corpora[arm.corpus]["info"])
    pack(out.resolve(), record["spec"]["model"], model, info, parser, _provenance(arm, record, training))
    print(f"Saved {name}, trained on {training['rows']:,} rows, in {out}.", file=sys.stderr)


def check_model_folder(out: Path) -> None:
    if out.is_file() or (out.exists() and any(path.name not in CONTENTS for path in out.iterdir())):
        raise SentlabError(f"{out} holds something other than a saved model; give --out a new or empty folder")


def _home_of(results: Results, trial: str) -> Workspace:
    folder = results.folder.resolve()
    homes = map(Workspace, (folder, *folder.parents))
    return next((home for home in homes if (home.trial_store / trial).exists() or home.exists), Workspace.find())


def _load_users_parts(results: Results, workspace: Workspace) -> None:
    load_plugins(workspace.plugins)
    add_corpora(workspace)
    if (results.folder / FIT).exists():
        fitted = read_json(results.folder / FIT)
        add_corpus(fitted["corpus"], OwnFiles(**fitted["files"]))


def _train_again(arm: TrainedArm, trial: Outcome, workspace: Workspace, all_data: bool) -> tuple[Model, Json]:
    """With no rows held out there is nothing to stop by, so it runs as long as the arm's trials usually did."""
    spec, study = TrialSpec(**trial.record["spec"]), arm.results.study
    settings = spec.settings
    grid = Grid(name=study.grid, corpora=[arm.corpus], seeds=1, arms=[ArmGroup(model=spec.model, settings=settings)])
    design = design_study(grid.model_copy(update={"vectors": study.vector_sources or grid.vectors}), Overrides())
    job = next(iter(plan_study(design, prepare(design, workspace), None).jobs.values()))
    if changed := [part for part in ("corpus", "vectors") if job.spec.hashes.get(part) != spec.hashes.get(part)]:
        raise SentlabError(f"the {changed[0]} changed after this study, so its scores would not hold; run it again")
    dataset = Dataset.load(job.corpus, job.vocabulary, job.trees)
    nothing = np.array([], np.int64)
    split = Split(dataset.corpus.rows(TRAIN, POOL, DEV), nothing, nothing) if all_data else None
    epochs = arm.choice.usual_epoch if all_data else trial.record["best_epoch"]
    print(
        f"training {arm.name} " + (f"on all {len(split.train):,} rows that it may use" if split else "again"),
        file=sys.stderr,
    )
    device = "cuda" if torch.cuda.is_available() and workspace.params.gpu_share else "cpu"
    with one_core():
        fit = Fit(spec, dataset, WordVectors.load(job.vectors) if job.vectors else None, device, split)
        for epoch in range(1, epochs + 1):
            fit.model.train_epoch(fit.weighted, epoch)
    if any(np.isnan(array).any() for array in fit.model.weights().values()):
        raise SentlabError(f"training {arm.name} diverged; lower its learning rate")
    facts = {"trial": None, "epochs": epochs, "unit": settings["unit"], **fit.model.supervision(fit.train)}
    return fit.model, facts | describe_machine(device)


def _provenance(arm: TrainedArm, record: Json, training: Json) -> Json:
    study = arm.results.study
    return {
        **{"grid": study.grid, "arm": arm.name, "corpus": arm.corpus, "git_commit": study.git_commit},
        "hashes": record["spec"]["hashes"],
        "training": training,
        "scores_of_the_arm": {metric: Estimate.of(arm.by_seed(metric)).as_fraction() for metric in arm.scores[0]},
        "saved_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
