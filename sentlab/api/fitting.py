"""From a user's data to a report and a saved model, through the same steps as any study."""

from dataclasses import dataclass, replace
from inspect import signature
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from sentlab.api import calls
from sentlab.api.calls import AnyPath, Changes, Names, Plugins
from sentlab.api.exporting import FIT, classifier_of, save_and_load, trained_arm
from sentlab.api.frames import Column, as_files, index_of_tested_rows
from sentlab.api.shortlist import Shortlist
from sentlab.api.study_result import StudyResult
from sentlab.api.tuning import check_out, run_study
from sentlab.pipeline.analysis.rows import SummaryRow
from sentlab.pipeline.corpora.own.audit import is_imbalanced
from sentlab.pipeline.corpora.own.files import FRAME, OwnFiles
from sentlab.pipeline.corpora.published.catalog import CORPORA, add_corpus, recipe_for
from sentlab.pipeline.errors import SentlabError, unknown
from sentlab.pipeline.metrics.scores import LABEL_METRICS
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import require_every_trial
from sentlab.pipeline.serving.classifier import Classifier, check_model_folder
from sentlab.pipeline.storage import Json, write_json
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import Design, design_study
from sentlab.pipeline.studies.grid import ArmGroup, Grid
from sentlab.pipeline.studies.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.preparation import warn_of_problems
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.training.spec import Metric
from sentlab.pipeline.workspace import Workspace


@dataclass(frozen=True, repr=False)
class FitResult(StudyResult):
    """A study of models on your data. `model` is the winner, trained anew on all rows but a test split."""

    model: Classifier

    @property
    def winner(self) -> SummaryRow:
        """The scores of the arm that is best on dev."""
        return self.summary.best(next(iter(self.summary.corpora)))


@dataclass(frozen=True)
class Choices:
    """What the user has decided for `fit`. Whatever is None, or empty in `overrides`, is decided from the data."""

    overrides: Overrides
    metric: Metric | None = None
    class_weights: bool | None = None
    encoder: str | None = None  # a name, a folder or "none"
    minutes: float | None = None


def fit(
    data: Any,
    *,
    text: Column = None,
    label: Column = None,
    group: Column = None,
    tree: Column = None,
    dev: Any = None,
    test: Any = None,
    folds: int = 5,
    tokenised: bool = False,
    merge_labels: bool = False,
    model: Names = None,
    models: Names = None,
    vectors: AnyPath | None = None,
    seeds: int = 3,
    metric: Metric | None = None,
    class_weights: bool | None = None,
    set: Changes = None,
    plugins: Plugins = None,
    out: AnyPath | None = None,
    workers: int | None = None,
    address: str | None = None,
) -> FitResult:
    """Compare a short list of models on your data, and return their scores and the winner.

    Args:
        data: A DataFrame, a file, or a folder of files named train, dev and test.
        text: The column of texts. Default: found by its name or its cells.
        label: The column of labels, likewise.
        group: A column whose equal values, such as one author's, keep rows in one fold.
        tree: A column of another parser's bracketed trees.
        dev: Rows to choose on. Default: a tenth of the training rows.
        test: Rows to test on. Default: cross-validation.
        folds: Folds of cross-validation.
        tokenised: Split the text at spaces, and change nothing else.
        merge_labels: Merge labels that differ only in case or spaces.
        model: One or more models, in place of the short list.
        models: The same, under the name that `tune` has for it.
        vectors: Word vectors. Default: any that are downloaded.
        seeds: Repeat it all this many times.
        metric: "accuracy" or "macro_f1". Default: the latter if the classes are imbalanced.
        class_weights: Make every class count alike. Default: dev decides, if they are imbalanced.
        set: Change settings, such as `{"epochs": 2, "nbsvm.c": 0.3}`.
        plugins: Files that register models, beside those in params.yaml.
        out: A folder for the report, and for the winner in `out/model`. Without it, all is temporary.
        workers: Train through Ray, with at most this many trials at once. Default, or 0: in this process.
        address: Train on this Ray cluster.
    """
    tables = {"path": data, "dev": dev, "test": test}
    columns = {"text": text, "label": label, "group": group, "tree": tree}
    options = {"folds": folds, "tokenised": tokenised, "merge_labels": merge_labels}
    with calls.python_call():
        choices = choices_of(
            [*calls.as_list(model), *calls.as_list(models)], vectors, seeds, set, metric, class_weights
        )
        request = calls.request_for(workers, address)
        workspace, folder = place_to_fit(out, plugins)
        with as_files(tables, columns, options, workspace.state / "frames") as files:
            given: Json = columns | options | {"model": choices.overrides.models, "vectors": choices.overrides.vectors}
            given |= {"seeds": seeds, "metric": metric, "class_weights": class_weights, "set": set}
            result = fit_files(files, choices, workspace, request, folder, _as_call(tables, given))
        require_every_trial(result.summary.failures)
        own = recipe_for(result.winner.corpus).own
        index = index_of_tested_rows(own, tables) if own else None
        return replace(result, _plugins=calls.plugin_paths(workspace, plugins), _index=index)


def choices_of(
    models: list[str], vectors: AnyPath | None, seeds: int, changes: Changes, metric: Any, class_weights: bool | None
) -> Choices:
    """Check the keywords that `fit` and the estimator share."""
    calls.check_numbers(seeds=seeds)
    if metric is not None and metric not in LABEL_METRICS:
        raise unknown("metric", str(metric), LABEL_METRICS)
    if class_weights not in (None, True, False):
        raise SentlabError(f"class_weights is {class_weights!r}; give True, False, or None to let dev decide")
    source = fspath(vectors) if vectors else None
    overrides = Overrides(models=models, vectors=source, seeds=seeds, assignments=calls.as_assignments(changes))
    return Choices(overrides, metric, class_weights)


def _as_call(tables: Json, keywords: Json) -> str:
    """Return the call as Python, for the report to say how to repeat it."""
    shown = {
        key: repr(fspath(of)) if isinstance(of, str | PathLike) else "frame"
        for key, of in tables.items()
        if of is not None
    }
    defaults = signature(fit).parameters
    shown |= {key: repr(value) for key, value in keywords.items() if value not in (None, [], defaults[key].default)}
    return f"sentlab.fit({', '.join([shown.pop('path'), *map('='.join, shown.items())])})"


def place_to_fit(out: AnyPath | None, plugins: Plugins = None) -> tuple[Workspace, Path]:
    """Return the workspace and the results folder, once the folder is known to be free and the plugins are loaded."""
    workspace, folder = calls.place_to_work(out)
    check_out(folder, workspace)
    check_model_folder(folder / "model")
    load_plugins(calls.plugin_paths(workspace, plugins))
    return workspace, folder


def fit_files(
    files: OwnFiles, choices: Choices, workspace: Workspace, request: Request, folder: Path, command: str
) -> FitResult:
    """Run the study and save its winner. The caller checks the summary's `failures`."""
    design = design_fit(files, choices, workspace)
    (corpus,) = design.corpora
    folder.mkdir(parents=True, exist_ok=True)
    with one_sweep_at_a_time(workspace):
        study = run_study(design, workspace, request, folder, command)
        write_json(
            folder / FIT, {"corpus": corpus, "files": files.movable_with(folder.resolve()).model_dump(mode="json")}
        )
        winner = trained_arm(Results(folder), corpus, study.summary.best(corpus).arm)
        model = save_and_load(classifier_of(winner, workspace, all_data=True), folder / "model")
    return FitResult(study.folder, study.summary, model, _workspace=workspace)


def design_fit(files: OwnFiles, choices: Choices, workspace: Workspace, held_out: bool = True) -> Design:
    """Read the data, and return a study that suits it. With `held_out`, it must be large enough for every fold."""
    name, title = files.name, files.path.name
    if name == FRAME:
        name, title = "DataFrame", "this DataFrame"
    if name in CORPORA:
        name += "-own"
    add_corpus(name, files)
    corpus = recipe_for(name).read([])
    warn_of_problems([name], only_rows_left_out=not held_out)  # the other problems are about folds and scores
    imbalanced = is_imbalanced(corpus)
    weights = ["balanced" if choices.class_weights else "none"]
    if imbalanced and choices.class_weights is None:
        weights.append("balanced")
    grid = Grid(
        name=f"fit-{name}",
        description=f"Which model is good enough for {title}?",
        corpora=[name],
        metric=choices.metric or ("macro_f1" if imbalanced else "accuracy"),
        arms=[ArmGroup(model="majority")],
    )
    design_study(grid, Overrides(seeds=1), held_out)  # a corpus that cannot be split should not wait for vectors
    overrides = choices.overrides
    grid = Shortlist(grid, corpus, workspace, weights, overrides.vectors).choose(overrides.models)
    return design_study(grid, replace(overrides, models=(), vectors=None), held_out)
