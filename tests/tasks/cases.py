"""What the suite must know of each task. A new task adds an entry here, and another if it reads pairs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

import sentlab


@dataclass(frozen=True, kw_only=True)
class Case:
    task: str
    paired: bool = False

    # How a synthetic corpus becomes a user's file, whose first columns are the texts.
    corpus: str
    file: str
    table: Callable[[pd.DataFrame], pd.DataFrame] = lambda frame: frame
    rows: int = 240
    reading: dict[str, str] = field(default_factory=dict)  # the options that `check` and `fit` need for it

    # What `fit` is given, the arms that it then compares (its baseline first), and what it says.
    fitting: str
    short_list: list[str]
    expects: str

    # For `tune`: a baseline, a model that beats it, and any more that the task's own tests need.
    arms: list[dict[str, Any]]

    metrics: list[str]  # the default first
    title: str  # of the default metric
    scale: int = 100  # by which its scores are shown
    new_score: tuple[float, float]  # the range for the fitted model's score on new rows

    answer: type
    columns: dict[str, str | None]  # that `predict` adds to a CSV, each with the answer's field that it holds, if any
    scored: Callable[[Any], Any]  # an answer, as `predictions` lists it
    scored_column: str = "prediction"
    shown: Callable[[Any], str]  # an answer, as the served page shows it
    lacks: dict[str, str]  # of the suite's `OPTIONAL`, each with words of its refusal

    @property
    def name(self) -> str:
        return f"{self.task}-pairs" if self.paired else self.task


SMALL = {"epochs": 3, "hidden": 16, "vectors": "random"}
_SMALL_VECTORS = {"epochs": 3, "random_dim": 16, "vectors": "random"}
_MIXED = {"ensemble": ["tfidf", "vecavg"]}
_NO_GENERATION = {"generate": "only a language model"}
_NO_PROBABILITIES = {"min-confidence": "no probabilities"}
_NO_BUNDLE = {"bundle": "cannot be bundled"}
_ONE_LABEL: dict[str, Any] = {
    "task": "label",
    "expects": "of the model's answers to be right",
    "metrics": ["accuracy", "macro_f1"],
    "title": "accuracy",
    "answer": sentlab.Prediction,
    "columns": {"prediction": "label", "probability": None},
    "scored": lambda answer: answer.label,
    "shown": lambda answer: answer.label,
    "lacks": _NO_GENERATION,
}
_ORDINAL: dict[str, Any] = _ONE_LABEL | {
    "task": "ordinal",
    "expects": "Expect a kappa of about",
    "metrics": ["kappa", "mae", "accuracy"],
    "title": "kappa",
    "scale": 1,
    "new_score": (0.8, 1),
}

_NUMBER: dict[str, Any] = {
    "task": "number",
    "fitting": "--seeds 1 --folds 2",
    "expects": "Expect a value to be off by about",
    "metrics": ["mae", "rmse", "pearson", "spearman"],
    "title": "MAE",
    "scale": 1,
    "answer": sentlab.Measurement,
    "columns": {"prediction": "value", "low": "low", "high": "high"},
    "scored": lambda answer: answer.value,
    "lacks": _NO_GENERATION | _NO_PROBABILITIES,
}

CASES = [
    Case(
        **_ONE_LABEL,
        corpus="synthetic",
        file="reviews.csv",
        rows=500,
        fitting="--seeds 1 --folds 2 --set epochs=1 --set maps=4",
        short_list=["majority", "nbsvm", "tfidf", "cnn-rand", "ensemble"],
        arms=[{"model": "majority"}, {"model": "nb"}],
        new_score=(0.65, 1),
    ),
    Case(
        **_ONE_LABEL,
        paired=True,
        corpus="synthetic-pairs",
        file="pairs.csv",
        table=lambda frame: frame.set_axis(["claim", "reply", "label"], axis=1),
        reading={"text": "claim", "pair": "reply"},
        fitting="--seeds 2 --folds 2",
        short_list=["majority", "second-text-only", "tfidf"],
        arms=[
            {"model": "majority"},
            {"model": "tfidf"},
            {"name": "second", "model": "nb", "settings": {"sees": "second"}},
        ],
        new_score=(0.85, 1),
    ),
    Case(
        **_ORDINAL,
        corpus="synthetic-ratings",
        file="stars.csv",
        reading={"task": "ordinal"},
        fitting="--seeds 1 --folds 2 --set epochs=1 --set maps=4",
        short_list=["majority", "nbsvm", "tfidf", "cnn-rand", "ensemble"],
        arms=[{"model": "majority"}, {"model": "nb"}, {"model": "tfidf"}, {"ensemble": ["tfidf", "nb"]}],
    ),
    Case(
        **_ORDINAL,
        paired=True,
        corpus="synthetic-grades",
        file="offers.csv",
        table=lambda frame: frame.set_axis(["wish", "offer", "grade"], axis=1),
        reading={"task": "ordinal", "text": "wish", "pair": "offer"},
        fitting="--seeds 2 --folds 2",
        short_list=["majority", "second-text-only", "tfidf"],
        arms=[{"model": "majority"}, {"model": "tfidf"}],
    ),
    Case(
        task="multi-label",
        corpus="synthetic-labels",
        file="topics.jsonl",
        fitting="--seeds 2 --folds 2 --set epochs=1 --set maps=4",
        short_list=["majority", "tfidf", "cnn-rand", "ensemble"],
        expects="Expect a macro-F1 of about",
        arms=[{"model": "majority"}, {"model": "tfidf"}, {"model": "nb"}, {"ensemble": ["tfidf", "nb"]}],
        metrics=["macro_f1", "micro_f1"],
        title="macro-F1",
        new_score=(0.85, 1),
        answer=sentlab.Labelling,
        columns={"prediction": "labels", "probability": None},
        scored=lambda answer: sorted(answer.labels),
        shown=lambda answer: ", ".join(answer.labels) or "No label",
        lacks=_NO_GENERATION,
    ),
    Case(
        **_NUMBER,
        corpus="synthetic-numbers",
        file="scores.csv",
        short_list=["majority", "tfidf"],
        arms=[{"model": "majority"}, {"model": "tfidf"}, {"model": "vecavg", "settings": _SMALL_VECTORS}, _MIXED],
        new_score=(0.25, 0.5),
        shown=lambda answer: f"{answer.value:.2f}",
    ),
    Case(
        **_NUMBER,
        paired=True,
        corpus="synthetic-similarity",
        file="similar.csv",
        short_list=["majority", "second-text-only", "tfidf"],
        arms=[{"model": "majority"}, {"model": "tfidf"}],
        new_score=(0.04, 0.08),
        shown=lambda answer: f"{answer.value:.2f}",
    ),
    Case(
        task="tags",
        corpus="synthetic-tags",
        file="names.conll",
        fitting="--seeds 1 --folds 2 --set epochs=2 --set hidden=16",
        short_list=["commonest-tag", "crf", "lstm"],
        expects="Expect a span F1 of about",
        arms=[
            {"model": "majority"},
            {"model": "crf"},
            {"model": "window", "settings": SMALL | {"crf": False}, "factors": {"after": [2, 0]}},
        ],
        metrics=["span_f1", "token_accuracy"],
        title="span F1",
        new_score=(0.85, 1),
        answer=sentlab.Tagging,
        columns={f"predicted_{name}": name for name in ("tokens", "tags", "spans")},
        scored=lambda answer: answer.tags,
        shown=lambda answer: "{text}{label}".format(**answer.spans[0]),
        lacks=_NO_GENERATION | _NO_PROBABILITIES,
    ),
    Case(
        task="lm",
        corpus="synthetic-lm",
        file="lines.txt",
        table=lambda frame: frame.map(lambda text: text.capitalize().replace(" .", ".")),
        rows=400,
        reading={"task": "lm"},
        fitting="--seeds 1 --set hidden=32 --set word_dim=32",
        short_list=["unigram", "kn5", "lstm", "transformer"],
        expects="Expect a perplexity of about",
        arms=[
            {"model": "unigram"},
            {"model": "kn5"},
            {"model": "lstm", "seeds": 1, "settings": {"hidden": 16, "word_dim": 16, "epochs": 2}},
        ],
        metrics=["perplexity"],
        title="perplexity",
        scale=1,
        new_score=(1, 5),
        answer=sentlab.Likelihood,
        columns={"log_probability": "log_probability", "perplexity": None, "unknown_words": None},
        scored=lambda answer: answer.log_probability,
        scored_column="log_probability",
        shown=lambda answer: f"Log-probability {answer.log_probability:.1f}",
        lacks=_NO_PROBABILITIES | _NO_BUNDLE | {"import": "own vocabulary"},
    ),
    Case(
        task="seq2seq",
        corpus="synthetic-seq2seq",
        file="translations.csv",
        table=lambda frame: frame.set_axis(["english", "other"], axis=1),
        rows=400,
        reading={"target": "other"},
        fitting="--seeds 1 --set hidden=32 --set word_dim=32 --set epochs=4",
        short_list=["nearest", "lstm", "convs2s"],
        expects="Expect a BLEU of about",
        arms=[
            {"model": "nearest"},
            {"model": "convs2s", "settings": {"hidden": 32, "word_dim": 32, "epochs": 2, "batch_size": 12}},
        ],
        metrics=["bleu", "chrf", "exact_match"],
        title="BLEU",
        new_score=(0.5, 1),
        answer=sentlab.Translation,
        columns={"prediction": "output"},
        scored=lambda answer: answer.output,
        shown=lambda answer: answer.output,
        lacks=_NO_GENERATION | _NO_PROBABILITIES | _NO_BUNDLE,
    ),
]
