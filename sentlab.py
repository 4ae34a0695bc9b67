"""sentlab's public Python API. Everything else is internal."""

from pipeline.errors import SentlabError
from pipeline.models.base import CountingModel, EpochSettings, Model, Settings, Task, Traits
from pipeline.models.examples import Examples
from pipeline.models.neural import NeuralModel, NeuralSettings
from pipeline.models.registry import register
from pipeline.models.sequence import Encoder, SequenceModel, SequenceSettings
from pipeline.serving.classifier import Classifier, Prediction, load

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
