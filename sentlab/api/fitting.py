"""From a user's data to a report and a saved model, through the same steps as any study."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import signature
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from sentlab.api import calls
from sentlab.api.calls import AnyPath, Changes, Names, Plugins
from sentlab.api.from_names import UnscoredFit, as_unlabelled, fit_without_labels
from sentlab.api.speed import texts_per_second
from sentlab.api.study_result import StudyResult
from sentlab.api.tuning import check_out
from sentlab.pipeline.analysis.assessment import Assessment
from sentlab.pipeline.analysis.rows import SummaryRow
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.fitting.plans.like import Recipe
from sentlab.pipeline.fitting.plans.planning import Choices
from sentlab.pipeline.fitting.running import FITTED, run_fit
from sentlab.pipeline.messages import SentlabError, unknown
from sentlab.pipeline.metrics.metric import METRICS
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.runners.sweep import require_every_trial
from sentlab.pipeline.saved_models.classifier import Classifier
from sentlab.pipeline.storage import Json
from sentlab.pipeline.user_files.columns import NoLabels
from sentlab.pipeline.user_files.files import OwnFiles, with_one_spelling
from sentlab.pipeline.user_files.frames import Column, as_files, index_of_tested_rows
from sentlab.pipeline.user_files.records import Record
from sentlab.pipeline.user_folders.manifest import MODEL
from sentlab.pipeline.workspace import Workspace

_TABLES = ("data", "dev", "test", "unlabelled")
_OF_THE_RUN = ("plugins", "out", "workers", "address", "gpus")  # these keywords change no result
_ROWS_TIMED = 1000


@dataclass(frozen=True, repr=False)
class FitResult(StudyResult):
    """A study of models on your data, and its winner. It has all that a `StudyResult` has.

    Attributes:
        model: The winner, as a `Classifier`. It was trained anew on all rows but a test split, unless it writes.
        assessment: How good the model is, where it fails, and what would improve it.
    """

    model: Classifier
    assessment: Assessment
    _sample: Sequence[Record] = field(default=(), kw_only=True, compare=False)

    def as_json(self) -> Json:
        """Return what `sentlab fit --json` prints: the `metric`, the `expected` score, and what was read."""
        found = self.assessment
        read = found.reading
        assert read
        used = list(dict.fromkeys(name for names in read.roles.values() for name in names))
        figures = ("with_repeats", "on_every_test_row", "latest", "other_grouping", "baseline", "declining")
        gains = {of.column: {"mean": of.gain, "low": of.low, "high": of.high} for of in found.column_gains}
        return {
            "metric": found.metric,
            "expected": found.score.as_json() if found.has_score else None,
            **found.model_dump(include={*figures, "tested_on", "tested_rows", "task", "arm"}),
            "sample": found.sample,
            "beats_baseline": found.beats_guessing if found.has_score else None,
            "columns": {"used": used, "left_out": read.columns_left_out, "roles": read.roles, "gains": gains},
            **read.model_dump(include={"rows", "rows_left_out", "merged_labels"}),
            "unlabelled_rows": read.unlabelled_rows,
            "texts_per_second": self.texts_per_second,
            "model": str(self.folder / MODEL),
        }

    @cached_property
    def texts_per_second(self) -> float:
        """How many texts like yours the saved model answers in a second, here. It is measured when first asked for."""
        return texts_per_second(self.model, self._sample)

    @property
    def winner(self) -> SummaryRow:
        """The scores of the arm that is best on dev."""
        return self.summary.best(next(iter(self.summary.corpora)))


def fit(
    data: Any = None,
    *,
    text: Column | Sequence[Column] = None,
    feature: Column | Sequence[Column] = None,
    label: Column = None,
    group: Column = None,
    time: Column = None,
    tree: Column = None,
    pair: Column = None,
    target: Column | PathLike[str] = None,
    task: str | None = None,
    order: Sequence[str] | None = None,
    other: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    dev: Any = None,
    test: Any = None,
    classes: Any = None,
    unlabelled: Any = None,
    unlabeled: Any = None,
    folds: int | None = None,
    tokenised: bool = False,
    merge_labels: bool = True,
    keep_na: bool = False,
    model: Names = None,
    models: Names = None,
    like: AnyPath | None = None,
    vectors: AnyPath | None = None,
    encoder: AnyPath | None = None,
    minutes: float | None = None,
    seeds: int | str | None = None,
    most_seeds: int | None = None,
    metric: str | None = None,
    class_weights: bool | None = None,
    precision: float | None = None,
    set: Changes = None,
    plugins: Plugins = None,
    out: AnyPath | None = None,
    workers: int | None = None,
    address: str | None = None,
    gpus: float | None = None,
) -> FitResult | UnscoredFit:
    """Compare a short list of models on your data, and return their scores and the winner.

    Args:
        data: A DataFrame, a file, or a folder of files named train, dev and test. With `classes` it may have no labels,
            or be left out, and the result is then an `UnscoredFit`.
        text: The column of texts, or several, such as a title and a body. Default: found by its name or its cells.
        feature: One or more columns of categories, numbers or dates, which the model reads beside the texts.
        label: The column of labels, likewise.
        group: A column whose equal values, such as one author's, keep rows in one fold, or "none". Default: one that
            looks like an author, a document or a thread.
        time: A column of dates, by which the latest rows are tested apart, or "none". Default: found by its cells.
        tree: A column of another parser's bracketed trees.
        pair: The column of second texts, if a label is about two.
        target: For sequence-to-sequence, the column of what is to be written, or a file with a line for each of `data`.
        task: "label", "multi-label", "number", "ordinal", "tags", "lm" or "seq2seq". Default: by the data.
        order: The names of ordered classes, the lowest first.
        other: The label that means "none of these". The model declines such texts.
        header: Whether a file's first row names its columns. Default: judged by its cells.
        encoding: A text file's encoding, such as "cp1251". Default: judged by its bytes.
        dev: Rows to choose on. Default: training rows that are held out.
        test: Rows to test on. Default: cross-validation.
        classes: The classes' names, as a list, or with descriptions, as a dict, a DataFrame or a file.
        unlabelled: More texts, with no labels: a file, a DataFrame, a Series or a list. At most 10,000 are kept.
        unlabeled: The same.
        folds: Folds of cross-validation. Default: leave-one-out where the models allow it, or else 5.
        tokenised: Split the text at spaces, and change nothing else.
        merge_labels: Merge labels that differ only in case or spaces.
        keep_na: Read labels such as NA and null as classes, not as missing.
        model: One or more models, in place of the short list.
        models: The same, under the name that `tune` has for it.
        like: A saved model's folder. Its columns, models and settings are used again, with no search.
        vectors: Word vectors. Default: any that are downloaded.
        encoder: A sentence encoder's name on the Hugging Face Hub, its folder, or "none". Default: one that suits
            the texts, which is downloaded once.
        minutes: Also try fine-tuning the encoder, if all should then end within this time. A model that writes
            is sized to end within it.
        seeds: Repeat it all this many times or, with "auto", until the scores are precise. Default: 1 to 5.
        most_seeds: The limit of automatic seeds. Default: 20.
        metric: "accuracy" or "macro_f1" for one label, by default the latter if the classes are imbalanced;
            "macro_f1" or "micro_f1" for several; "span_f1" or "token_accuracy" for tags; "bleu", "chrf" or
            "exact_match" for sequence-to-sequence.
        class_weights: Make every class count alike. Default: offsets do instead, or dev decides.
        precision: The share of its answers that must be right, such as 0.95. The saved model declines what it must.
        set: Change settings, such as `{"nbsvm.c": 0.3}`.
        plugins: Files that register models, beside those in params.yaml.
        out: A folder for the report, and for the winner in `out/model`. Without it, all is temporary.
            A model and report that are there already are kept in `out/earlier`.
        workers: Train through Ray, with at most this many trials at once. Default, or 0: in this process.
        address: Train on this Ray cluster.
        gpus: Require this share of a GPU for each neural trial. 0 keeps to the CPUs.
    """
    keywords = with_one_spelling(dict(locals()))
    with calls.python_call():
        choices = replace(choices_of(keywords), keep_folds=folds is not None)
        request = calls.request_for(workers, address, gpus)
        workspace, folder = place_to_fit(out, plugins)
        if data is None:
            return fit_without_labels(keywords, choices, workspace, folder)
        reading = {}
        if like is not None:
            reading, choices = (recipe := Recipe.of(like)).reading(keywords), recipe.choices(choices)
        try:
            with as_files(keywords | reading, workspace.state / "frames") as files:
                result = fit_files(files, choices, workspace, request, folder, _as_call(keywords))
        except NoLabels as error:
            return fit_without_labels(as_unlabelled(data, keywords, error), choices, workspace, folder)
        require_every_trial(result.summary.failures)
        own = recipe_for(result.winner.corpus).own
        index = index_of_tested_rows(own, data, test) if own else None
        return replace(result, _plugins=calls.plugin_paths(workspace, plugins), _index=index)


def choices_of(keywords: Json) -> Choices:
    """Check those of `fit`'s keywords that choose the models. Any may be missing."""
    minutes, metric, class_weights = map(keywords.get, ("minutes", "metric", "class_weights"))
    calls.check_numbers(minutes=minutes)
    if metric is not None and metric not in METRICS:
        raise unknown("metric", str(metric), METRICS)
    if class_weights not in (None, True, False):
        raise SentlabError(f"class_weights is {class_weights!r}; give True, False, or None to let dev decide")
    overrides = calls.overrides_of(keywords)
    encoder = next(iter(calls.as_list(keywords.get("encoder"))), None)
    return Choices(overrides, metric, class_weights, encoder, minutes, precision=keywords.get("precision"))


def _as_call(keywords: Json) -> str:
    """Return the call as Python, for the report to say how to repeat it."""
    defaults = signature(fit).parameters
    shown = {
        key: _as_shown(key, value)
        for key, value in keywords.items()
        if value is not None and value is not defaults[key].default and key not in _OF_THE_RUN
    }
    return f"sentlab.fit({', '.join([shown.pop('data'), *map('='.join, shown.items())])})"


def _as_shown(key: str, value: Any) -> str:
    if isinstance(value, str | PathLike):
        return repr(fspath(value))
    return "frame" if key in _TABLES or hasattr(value, "iloc") else repr(value)


def place_to_fit(out: AnyPath | None, plugins: Plugins = None) -> tuple[Workspace, Path]:
    """Return the workspace and the results folder, once the folder is known to be free and the plugins are loaded."""
    workspace, folder = calls.place_to_work(out)
    check_out(folder, workspace, FITTED)
    load_plugins(calls.plugin_paths(workspace, plugins))
    return workspace, folder


def fit_files(
    files: OwnFiles, choices: Choices, workspace: Workspace, request: Request, folder: Path, command: str
) -> FitResult:
    """Run the study and save its winner. The caller checks the summary's `failures`."""
    workspace = workspace.using_gpus(request.gpu_share).without_unasked_logging()
    request = replace(request, lists_trials=False)
    summary, model, assessment = run_fit(files, choices, workspace, request, folder, command)
    own = recipe_for(assessment.corpus).own
    assert own
    sample = own.rows[:: 1 + len(own.rows) // _ROWS_TIMED]
    return FitResult(folder.absolute(), summary, model, assessment, _workspace=workspace, _sample=sample)
