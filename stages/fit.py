"""From a user's file to a report and a saved model, through the same stages as any study."""

import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from pipeline.corpora.audit import is_imbalanced
from pipeline.corpora.catalog import CORPORA, add_corpus, recipe_for
from pipeline.corpora.corpus import POOL, TRAIN, Corpus
from pipeline.corpora.download import at_hand
from pipeline.corpora.own_files import OwnFiles
from pipeline.models.embedding import PRETRAINED, RANDOM
from pipeline.models.plugins import load_plugins
from pipeline.models.registry import entry_for
from pipeline.parsing.shapes import BALANCED
from pipeline.report.wording import METRICS, best_row, interval, percent
from pipeline.storage import Json, read_json, write_json
from pipeline.sweep.arms import Overrides
from pipeline.sweep.cluster import Request
from pipeline.sweep.design import design_study
from pipeline.sweep.grid import ArmGroup, Grid
from pipeline.sweep.journal import one_sweep_at_a_time
from pipeline.sweep.parsers import parser_is_at_hand
from pipeline.sweep.results import Results
from pipeline.training.spec import Metric
from pipeline.vectors.embed import NoWordsFound
from pipeline.vectors.sources import CORPUS, PUBLISHED, VectorSource
from pipeline.workspace import Workspace
from stages.context import Context
from stages.evaluate import evaluate
from stages.export import FIT, check_model_folder, export
from stages.parse import warn_of_problems
from stages.train import require_every_trial, train
from stages.tune import check_out, prepare

_BEST_VECTORS_FIRST = ("glove-840b", "word2vec", "glove-6b-300d", "word2vec-44k")
# Under this share of running tokens, English vectors or an English parser are of no use.
_ENOUGH_KNOWN = 0.5
_FEWEST_STEPS_PER_EPOCH = 20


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
    arms = _Arms(grid, corpus, workspace, weights, overrides.vectors).choose(overrides.models)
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


class _Arms:
    """Fits the short list, or the models that the user named, to the data and to what is at hand without a network."""

    def __init__(self, grid: Grid, corpus: Corpus, workspace: Workspace, weights: list[str], vectors: str | None):
        self.grid, self.corpus, self.workspace, self.weights, self.vectors = grid, corpus, workspace, weights, vectors
        self.sources = Context(workspace).sources

    def choose(self, models: Sequence[str]) -> Grid:
        design_study(self.grid, Overrides())  # a corpus that cannot be split should not wait for vectors
        takes_vectors = not models or any(_default(model, "vectors") == PRETRAINED for model in models)
        self.vectors = self.vectors or (self._vectors_at_hand() if takes_vectors else None)
        models = models or ["majority", "nbsvm", "cnn-rand", *["cnn-non-static"] * bool(self.vectors)]
        arms = [self._arm(model) for model in dict.fromkeys(models)]
        return self.grid.model_copy(update={"arms": arms, "vectors": [VectorSource(source=self.vectors or CORPUS)]})

    def _arm(self, model: str) -> ArmGroup:
        entry, settings = entry_for(model), dict[str, object]()
        if _default(model, "vectors") == PRETRAINED and not self.vectors:
            # A preset such as cnn-static is defined by having trained vectors.
            settings["vectors"] = RANDOM if entry.family == model else CORPUS
            _say(f"{model}: no pretrained vectors are at hand, so it starts from {settings['vectors']} ones")
        if entry.model.reads == "trees" and not self.corpus.info.has_trees and (reason := self._why_not_parse()):
            settings["trees"] = BALANCED
            _say(f"{model}: {reason}, so it uses balanced trees")
        enough_steps = max(4, len(self.corpus.rows(TRAIN, POOL)) // _FEWEST_STEPS_PER_EPOCH)
        if enough_steps < (_default(model, "batch_size") or 0):
            settings["batch_size"] = enough_steps
        weights = ["none"] if model == "majority" else self.weights
        if len(weights) > 1:
            return ArmGroup(model=model, settings=settings, tune={"class_weights": weights})
        return ArmGroup(model=model, settings=settings | {"class_weights": weights[0]})

    def _vectors_at_hand(self) -> str | None:
        found = next((name for name in _BEST_VECTORS_FIRST if at_hand(PUBLISHED[name].download, self.sources)), None)
        if not found:
            return None
        source, name = VectorSource(source=found), self.corpus.info.name
        probe = self.grid.model_copy(update={"arms": [ArmGroup(model="cnn-static")], "vectors": [source]})
        with suppress(NoWordsFound):
            folders = prepare(design_study(probe, Overrides()), self.workspace)
            if read_json(folders.vectors(name, source) / "vectors.json")["token_coverage"] >= _ENOUGH_KNOWN:
                return found
        _say(f"{found} has too few of these words, and is not used; --vectors names others")
        return None

    def _why_not_parse(self) -> str | None:
        tokens = pc.list_flatten(self.corpus.sentences["tokens"])
        if pc.mean(pc.string_is_ascii(tokens)).as_py() < _ENOUGH_KNOWN:
            return "the parser knows only English"
        if not parser_is_at_hand(self.corpus.info.name, self.sources):
            return "SST, which the parser learns from, is not at hand"
        return None


def _default(model: str, setting: str) -> Any:
    entry = entry_for(model)
    return getattr(entry.model.Settings(**entry.pinned), setting, None)


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _conclude(winner: Json, metric: str, out: Path, workspace: Workspace) -> None:
    score, model = winner["metrics"][metric], shlex.quote(str(out / "model"))
    scored = f"{percent(score['mean'])}% {METRICS[metric]} on rows it had not seen (95% interval {interval(score)})"
    print(f"\n{winner['arm']} is best on dev, and had {scored}.")
    if winner["model"] == "majority":
        print("It ignores the text: nothing beat always giving the commonest label. More rows may help.")
    where = "" if workspace.exists else f"cd {shlex.quote(os.path.relpath(out))} && "
    print(f"\nThe report is {out / 'report.html'}. Next:")
    print(f"  sentlab predict {model} FILE\n  sentlab serve {model}\n  {where}sentlab ui")
