"""sentlab's public Python API. Each name is imported when it is first used, so `import sentlab` is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sentlab.api.bundling import Bundle, bundle
    from sentlab.api.checking import CheckResult, check
    from sentlab.api.comparing import Comparison
    from sentlab.api.estimator import TextClassifier, TextRegressor
    from sentlab.api.fitting import FitResult, fit
    from sentlab.api.published import load_corpus
    from sentlab.api.study_result import StudyResult, results
    from sentlab.api.tuning import tune
    from sentlab.pipeline.analysis.summary import Summary
    from sentlab.pipeline.messages import SentlabError
    from sentlab.pipeline.models.base import (
        CountingModel,
        DefaultFor,
        EpochSettings,
        Model,
        OnlyFor,
        Settings,
        Task,
        Traits,
    )
    from sentlab.pipeline.models.counting.ngrams import NgramModel, NgramSettings
    from sentlab.pipeline.models.decoders.base import Decoder
    from sentlab.pipeline.models.examples import Examples
    from sentlab.pipeline.models.neural import NeuralModel, NeuralSettings
    from sentlab.pipeline.models.registry import register
    from sentlab.pipeline.models.sequence.base import Encoder, SequenceModel, SequenceSettings
    from sentlab.pipeline.portable.classes import Prediction
    from sentlab.pipeline.portable.tasks import Emits, register_task
    from sentlab.pipeline.saved_models.classifier import Classifier, load
    from sentlab.pipeline.tasks.lm.answer import Likelihood
    from sentlab.pipeline.tasks.multi_label.answer import Labelling
    from sentlab.pipeline.tasks.number.answer import Measurement
    from sentlab.pipeline.tasks.seq2seq.answer import Translation
    from sentlab.pipeline.tasks.tags.answer import Tagging

_NAMES_BY_MODULE = {
    "api.bundling": ["Bundle", "bundle"],
    "api.checking": ["CheckResult", "check"],
    "api.comparing": ["Comparison"],
    "api.estimator": ["TextClassifier", "TextRegressor"],
    "api.fitting": ["FitResult", "fit"],
    "api.published": ["load_corpus"],
    "api.study_result": ["StudyResult", "results"],
    "api.tuning": ["tune"],
    "pipeline.analysis.summary": ["Summary"],
    "pipeline.messages": ["SentlabError"],
    "pipeline.models.base": [
        "CountingModel",
        "DefaultFor",
        "EpochSettings",
        "Model",
        "OnlyFor",
        "Settings",
        "Task",
        "Traits",
    ],
    "pipeline.models.counting.ngrams": ["NgramModel", "NgramSettings"],
    "pipeline.models.decoders.base": ["Decoder"],
    "pipeline.models.examples": ["Examples"],
    "pipeline.models.neural": ["NeuralModel", "NeuralSettings"],
    "pipeline.models.registry": ["register"],
    "pipeline.models.sequence.base": ["Encoder", "SequenceModel", "SequenceSettings"],
    "pipeline.portable.classes": ["Prediction"],
    "pipeline.portable.tasks": ["Emits", "register_task"],
    "pipeline.saved_models.classifier": ["Classifier", "load"],
    "pipeline.tasks.lm.answer": ["Likelihood"],
    "pipeline.tasks.multi_label.answer": ["Labelling"],
    "pipeline.tasks.number.answer": ["Measurement"],
    "pipeline.tasks.seq2seq.answer": ["Translation"],
    "pipeline.tasks.tags.answer": ["Tagging"],
}

__all__ = [
    "Bundle",
    "CheckResult",
    "Classifier",
    "Comparison",
    "CountingModel",
    "Decoder",
    "DefaultFor",
    "Emits",
    "Encoder",
    "EpochSettings",
    "Examples",
    "FitResult",
    "Labelling",
    "Likelihood",
    "Measurement",
    "Model",
    "NeuralModel",
    "NeuralSettings",
    "NgramModel",
    "NgramSettings",
    "OnlyFor",
    "Prediction",
    "SentlabError",
    "SequenceModel",
    "SequenceSettings",
    "Settings",
    "StudyResult",
    "Summary",
    "Tagging",
    "Task",
    "TextClassifier",
    "TextRegressor",
    "Traits",
    "Translation",
    "bundle",
    "check",
    "fit",
    "load",
    "load_corpus",
    "register",
    "register_task",
    "results",
    "tune",
]


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"sentlab.{module}"), name)
    raise AttributeError(f"module 'sentlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
