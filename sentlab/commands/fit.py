"""From a user's file to a report and a saved model, through the same stages as any study."""

import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from sentlab.commands.export import FIT, check_model_folder, export
from sentlab.commands.prepare import prepare
from sentlab.commands.shortlist import Shortlist
from sentlab.commands.tune import check_out
from sentlab.pipeline.corpora.own.audit import is_imbalanced
from sentlab.pipeline.corpora.own.files import OwnFiles
from sentlab.pipeline.corpora.published.catalog import CORPORA, add_corpus, recipe_for
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.report.wording import METRICS, best_row, interval, percent
from sentlab.pipeline.runners.cluster import Request
from sentlab.pipeline.storage import Json, read_json, write_json
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study
from sentlab.pipeline.studies.grid import ArmGroup, Grid
from sentlab.pipeline.studies.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.training.spec import Metric
from sentlab.pipeline.workspace import Workspace
from sentlab.stages.evaluate import evaluate
from sentlab.stages.parse import warn_of_problems
from sentlab.stages.train import require_every_trial, train


def fit(
    files: OwnFiles,
    out: Path,
    overrides: Overrides,
    request: Request,
    metric: Metric | None = None,
    class_weights: bool | None = None,
) -> None:
    """`class_weights` of None lets dev choose where the classes are imbalanced."""
    workspace, results = Workspace.find(), Results(out)
    check_out(out, workspace)
    check_model_folder(out / "model")
    load_plugins(workspace.plugins)
    files, name = files.under(Path.cwd()), files.name + "-own" * (files.name in CORPORA)
    add_corpus(name, files)
    corpus = recipe_for(name).read([])
    warn_of_problems([name])
    # Outside a workspace, the trial store and MLflow's runs stay with the results.
    workspace = workspace if workspace.exists else Workspace(out.resolve())
    imbalanced = is_imbalanced(corpus)
    weights = ["balanced"] if class_weights else ["none", "balanced"][: 1 + (imbalanced and class_weights is None)]
    grid = Grid(
        name=f"fit-{name}",
        description=f"Which model is good enough for {files.path.name}?",
        corpora=[name],
        metric=metric or ("macro_f1" if imbalanced else "accuracy"),
        arms=[ArmGroup(model="majority")],
    )
    arms = Shortlist(grid, corpus, workspace, weights, overrides.vectors).choose(overrides.models)
    design = design_study(arms, replace(overrides, models=(), vectors=None))
    out.mkdir(parents=True, exist_ok=True)
    with one_sweep_at_a_time(workspace):
        command = shlex.join(["sentlab", *sys.argv[1:]])
        study = train(design, prepare(design, workspace), workspace, request, results, command)
        if study.rows:
            write_json(out / FIT, {"corpus": name, "files": files.model_dump(mode="json")})
            evaluate(results, workspace)
            winner = best_row(read_json(out / "summary.json")["rows"])
            export(results, winner["arm"], None, out / "model", all_data=True)
            _conclude(winner, study.metric, out, workspace)
    require_every_trial(study)


def _conclude(winner: Json, metric: str, out: Path, workspace: Workspace) -> None:
    score, model = winner["metrics"][metric], shlex.quote(str(out / "model"))
    scored = f"{percent(score['mean'])}% {METRICS[metric]} on rows it had not seen (95% interval {interval(score)})"
    print(f"\n{winner['arm']} is best on dev, and had {scored}.")
    if winner["model"] == "majority":
        print("It ignores the text: nothing beat always giving the commonest label. More rows may help.")
    where = "" if workspace.exists else f"cd {shlex.quote(os.path.relpath(out))} && "
    print(f"\nThe report is {out / 'report.html'}. Next:")
    print(f"  sentlab predict {model} FILE\n  sentlab serve {model}\n  {where}sentlab ui")
