"""sentlab's public Python API. Each name is imported when it is first used, so `import sentlab` is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sentlab.pipeline.errors import SentlabError
    from sentlab.pipeline.models.base import CountingModel, EpochSettings, Model, Settings, Task, Traits
    from sentlab.pipeline.models.examples import Examples
    from sentlab.pipeline.models.neural import NeuralModel, NeuralSettings
    from sentlab.pipeline.models.registry import register
    from sentlab.pipeline.models.sequence.base import Encoder, SequenceModel, SequenceSettings
    from sentlab.pipeline.serving.classifier import Classifier, Prediction, load

_NAMES_BY_MODULE = {
    "pipeline.errors": ["SentlabError"],
    "pipeline.models.base": ["CountingModel", "EpochSettings", "Model", "Settings", "Task", "Traits"],
    "pipeline.models.examples": ["Examples"],
    "pipeline.models.neural": ["NeuralModel", "NeuralSettings"],
    "pipeline.models.registry": ["register"],
    "pipeline.models.sequence.base": ["Encoder", "SequenceModel", "SequenceSettings"],
    "pipeline.serving.classifier": ["Classifier", "Prediction", "load"],
}

__all__ = [
    "Classifier",
    "CountingModel",
    "Encoder",
    "EpochSettings",
    "Examples",
    "Model",
    "NeuralModel",
    "NeuralSettings",
    "Prediction",
    "SentlabError",
    "SequenceModel",
    "SequenceSettings",
    "Settings",
    "Task",
    "Traits",
    "load",
    "register",
]


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"sentlab.{module}"), name)
    raise AttributeError(f"module 'sentlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
