"""What sentlab's scikit-learn estimators share, whatever they predict."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, column_or_1d

from sentlab.api import calls
from sentlab.api.calls import AnyPath, Names, Plugins
from sentlab.api.fitting import choices_of
from sentlab.pipeline.fitting.running import train_one, train_the_best
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.saved_models.classifier import Classifier, load
from sentlab.pipeline.storage import Json
from sentlab.pipeline.user_files.frames import as_files
from sentlab.pipeline.workspace import Workspace

_SETTING = "settings__"


class BadInput(SentlabError, ValueError):
    """Input that the estimator refuses. scikit-learn's users expect a ValueError."""


@dataclass(eq=False, repr=False)
class TextEstimator(BaseEstimator):
    """An estimator of raw texts. A subclass's `fit` checks its targets, and calls `_train`."""

    model: Names = None
    _: KW_ONLY
    settings: dict[str, Any] | None = None
    vectors: AnyPath | None = None
    encoder: AnyPath | None = None
    metric: str | None = None
    folds: int = 5
    seeds: int | str | None = None
    tokenised: bool = False
    plugins: Plugins = None
    random_state: int | None = 0

    def set_params(self, **params: Any) -> Self:
        """Set parameters as any estimator does. `settings__NAME` changes one of the model's settings."""
        changes = {key.removeprefix(_SETTING): params.pop(key) for key in list(params) if key.startswith(_SETTING)}
        super().set_params(**params)
        if changes:
            self.settings = (self.settings or {}) | changes
        return self

    def _train(self, texts: list[str], cells: np.ndarray, groups: Any, reading: Json, **chosen: Any) -> Classifier:
        """Return a model of these texts, whose targets are given as a file's cells, and set `model_name_`.

        `reading` holds fields of `OwnFiles`, the task among them, and `chosen` other keywords of `fit`.
        """
        check_consistent_length(texts, cells, groups)
        frame = pd.DataFrame({"text": texts, "label": cells}, dtype=object)
        frame["group"] = "" if groups is None else column_or_1d(groups)
        shared = ("model", "vectors", "encoder", "metric", "seeds", "folds", "tokenised")
        keywords = {name: getattr(self, name) for name in shared} | {name: name for name in frame.columns}
        keywords |= {"data": frame, "set": self.settings} | reading | chosen
        with calls.python_call(set_keyword="settings"), TemporaryDirectory() as scratch:
            workspace = Workspace(Workspace.find().root, Path(scratch), calls.scratch())
            load_plugins(calls.plugin_paths(workspace, self.plugins))
            choices = replace(choices_of(keywords), keep_folds=self.folds != TextEstimator.folds)
            with as_files(keywords, Path(scratch)) as files:
                if len(set(choices.overrides.models)) == 1:
                    trained = train_one(files, choices, workspace, self.random_state or 0)
                else:
                    trained = train_the_best(files, choices, workspace, calls.request_for(0, None))
            # Through its files, which leaves the optimiser and the training rows behind.
            trained.save(Path(scratch, "model"))
            self.model_name_ = trained.about["provenance"]["arm"]
            return load(Path(scratch, "model"))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags


def as_texts(given: Any) -> list[str]:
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


def as_targets(given: Any) -> np.ndarray:
    """Return `y` as one column, with nothing missing."""
    labels = column_or_1d(given, warn=True)
    if missing := np.count_nonzero(pd.isna(labels)):
        raise BadInput(f"y lacks {missing:,} of its {len(labels):,} labels; leave those rows out")
    return labels
