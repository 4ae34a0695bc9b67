"""sentlab's models as a scikit-learn estimator."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from sentlab.api import calls
from sentlab.api.calls import AnyPath, Names, Plugins
from sentlab.api.exporting import classifier_of
from sentlab.api.fitting import choices_of
from sentlab.api.frames import as_files
from sentlab.pipeline.analysis.arms import best_on_dev, own_arms
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.fitting.choices import Choices
from sentlab.pipeline.fitting.planning import design_fit
from sentlab.pipeline.fitting.retraining import epoch_weight_and_rule, first_job, train_for
from sentlab.pipeline.forms.base import LABEL
from sentlab.pipeline.identity.spec import TrialSpec
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.parsing.shapes import PARSED
from sentlab.pipeline.portable.pooling import standings
from sentlab.pipeline.runners.sweep import require_every_trial, train
from sentlab.pipeline.saved_models.classifier import Classifier, load
from sentlab.pipeline.saved_models.packing import as_classifier, calibrated, with_rule
from sentlab.pipeline.studies.preparing.datasets import Datasets
from sentlab.pipeline.studies.preparing.parsers import parser_for
from sentlab.pipeline.studies.preparing.preparation import prepare
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.labelled import are_read_as_written
from sentlab.pipeline.workspace import Workspace

_SETTING = "settings__"
# With one model, one fold in so many is held out to find its best epoch and to calibrate it.
_EPOCH_FOLDS = 10


class BadInput(SentlabError, ValueError):
    """Input that the estimator refuses. scikit-learn's users expect a ValueError."""


class TextClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of raw texts. It trains in this process, and leaves no files.

    Args:
        model: One model's name, which is trained with no comparison. Given several, or none, it chooses as
            `sentlab.fit` does.
        settings: Changes to the model's settings, such as `{"c": 0.3}`. A search can name one as `settings__c`.
        vectors: Word vectors. Default: any that are downloaded.
        encoder: A sentence encoder's name or folder, or "none". Default: one that suits the texts.
        metric: What chooses the model, the epoch and the offsets. Default: macro-F1 if the classes are imbalanced.
        class_weights: Make every class count alike. Default: off with one model; otherwise dev decides.
        folds: Folds of the cross-validation that chooses among models.
        seeds: How often that is repeated.
        tokenised: Split the text at spaces, and change nothing else.
        plugins: Files that register models, beside those in params.yaml.
        random_state: The seed of one named model. A choice among models always starts from seed 0.

    Attributes:
        classes_: The labels, in their own type, in the order of `predict_proba`'s columns.
        model_name_: The model that was trained.
        classifier_: That model as a `sentlab.Classifier`, which can `explain` and `save`. Its labels are text.
    """

    def __init__(
        self,
        model: Names = None,
        *,
        settings: dict[str, Any] | None = None,
        vectors: AnyPath | None = None,
        encoder: AnyPath | None = None,
        metric: str | None = None,
        class_weights: bool | None = None,
        folds: int = 5,
        seeds: int | str | None = None,
        tokenised: bool = False,
        plugins: Plugins = None,
        random_state: int | None = 0,
    ) -> None:
        self.model = model
        self.settings = settings
        self.vectors = vectors
        self.encoder = encoder
        self.metric = metric
        self.class_weights = class_weights
        self.folds = folds
        self.seeds = seeds
        self.tokenised = tokenised
        self.plugins = plugins
        self.random_state = random_state

    def set_params(self, **params: Any) -> Self:
        """Set parameters as any estimator does. `settings__NAME` changes one of the model's settings."""
        changes = {key.removeprefix(_SETTING): params.pop(key) for key in list(params) if key.startswith(_SETTING)}
        super().set_params(**params)
        if changes:
            self.settings = (self.settings or {}) | changes
        return self

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from texts and their labels. Rows with equal `groups` stay together wherever rows are held out."""
        texts, (classes, labels) = _texts(X), _classes(y)
        check_consistent_length(texts, labels, groups)
        frame = pd.DataFrame({"text": texts, "label": np.array(_names(classes), object)[labels]}, dtype=object)
        frame["group"] = "" if groups is None else column_or_1d(groups)
        models = list(dict.fromkeys(calls.as_list(self.model)))
        columns: Any = {"text": "text", "label": "label", "group": "group"}
        options = {
            "folds": self.folds,
            "tokenised": self.tokenised,
            "task": LABEL,
            "merge_labels": False,
            "keep_na": True,
        }
        with calls.python_call(set_keyword="settings"), TemporaryDirectory() as scratch:
            workspace = Workspace(Workspace.find().root, Path(scratch), calls.scratch())
            load_plugins(calls.plugin_paths(workspace, self.plugins))
            choices = choices_of(
                models, self.vectors, self.seeds, self.settings, self.metric, self.class_weights, self.encoder
            )
            with as_files({"path": frame}, columns, options, Path(scratch)) as files:
                if len(models) == 1:
                    trained = _train_one(files, choices, workspace, self.random_state or 0)
                else:
                    trained = _train_the_best(files, choices, workspace)
            # Through its files, which leaves the optimiser and the training rows behind.
            trained.save(Path(scratch, "model"))
            self.classifier_ = load(Path(scratch, "model"))
        self.classes_, self.model_name_ = classes, trained.about["provenance"]["arm"]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a row for each text, and a column for each of `classes_`."""
        check_is_fitted(self)
        answers, names = self.classifier_.predict(_texts(X)), _names(self.classes_)
        # A class whose texts were all empty is unknown to the model.
        rows = [[answer.probabilities.get(name, 0.0) for name in names] for answer in answers]
        return np.array(rows).reshape(len(answers), len(names))

    def predict(self, X: Any) -> np.ndarray:
        """Return each text's label: the likeliest or, under macro-F1, the best once rare classes have their offsets.

        scikit-learn needs a class for every row, so an empty text gets one too.
        """
        check_is_fitted(self)
        model, places = self.classifier_, {name: place for place, name in enumerate(_names(self.classes_))}
        rows = [list(answer.probabilities.values()) for answer in model.predict(_texts(X))]
        best = standings(np.reshape(rows, (-1, len(model.labels))), model.rule).argmax(axis=1)
        return self.classes_[[places[model.labels[number]] for number in best]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def _texts(given: Any) -> list[str]:
    """Return a list, an array, a Series or a table of one column as texts. What is missing becomes empty."""
    values = np.asarray(list(given) if isinstance(given, Iterator) else given, dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        found = f"a table of {values.shape[1]} columns" if values.ndim > 1 else f"of type {type(given).__name__}"
        raise BadInput(f"X is {found}; give a list or one column of raw texts")
    texts = np.where(pd.isna(values), "", values).tolist()
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise BadInput(f"text {number} is of type {type(text).__name__}; give strings")
    return texts


def _classes(given: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct labels, and each row's place among them."""
    labels = column_or_1d(given, warn=True)
    if missing := np.count_nonzero(pd.isna(labels)):
        raise BadInput(f"y lacks {missing:,} of its {len(labels):,} labels; leave those rows out")
    check_classification_targets(labels)
    classes, places = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise BadInput("y has fewer than two classes; add rows of another class")
    return classes, places


def _names(classes: np.ndarray) -> list[str]:
    """Return each class as text. They are quoted if a file's reader would change any, such as a blank one."""
    names = [str(label) for label in classes]
    return names if are_read_as_written(names) else list(map(ascii, names))


def _train_one(files: OwnFiles, choices: Choices, workspace: Workspace, seed: int) -> Classifier:
    files = files.model_copy(update={"folds": _EPOCH_FOLDS})
    choices = replace(choices, class_weights=bool(choices.class_weights))
    job, datasets = (
        first_job(design_fit(files, choices, workspace, held_out=False).design, workspace),
        Datasets(workspace),
    )
    job = replace(job, spec=TrialSpec(**job.spec.model_dump() | {"seed": seed}))
    epochs, weight, rule = epoch_weight_and_rule(job, datasets)
    model, training = train_for(epochs, job, datasets, all_data=True)
    corpus = job.spec.corpus
    parser = parser_for(corpus, workspace.sources) if job.spec.settings.get("trees") == PARSED else None
    provenance = {"arm": job.arm, "corpus": corpus, "hashes": job.spec.hashes, "training": training}
    provenance |= {"metric": job.spec.metric, "scores_of_the_arm": {}}
    classifier = as_classifier(job.spec.model, model, recipe_for(corpus).info, parser, provenance)
    return with_rule(calibrated(classifier, weight), rule)


def _train_the_best(files: OwnFiles, choices: Choices, workspace: Workspace) -> Classifier:
    design, results = design_fit(files, choices, workspace).design, Results(workspace.state / "results")
    study = train(design, prepare(design, workspace), workspace, calls.request_for(0, None), results, "")
    require_every_trial(study.failures)
    return classifier_of(best_on_dev(own_arms(results, design.corpora[0])), Datasets(workspace), all_data=True)
