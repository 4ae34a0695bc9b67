"""sentlab's public Python API. Everything else is internal."""

from pipeline.errors import SentlabError
from pipeline.models.base import EpochSettings, Model, Settings, Task
from pipeline.models.examples import Examples
from pipeline.models.neural import NeuralModel, NeuralSettings
from pipeline.models.registry import register

__all__ = [
    "EpochSettings",
    "Examples",
    "Model",
    "NeuralModel",
    "NeuralSettings",
    "SentlabError",
    "Settings",
    "Task",
    "register",
]
