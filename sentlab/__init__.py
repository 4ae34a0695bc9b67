"""sentlab's public Python API. Each name is imported when it is first used, so `import sentlab` is quick."""

import ast
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

# The one list of public names. `as` tells type checkers that each is exported, and `__getattr__` reads the same lines.
if TYPE_CHECKING:
    from sentlab.api.bundling import Bundle as Bundle
    from sentlab.api.bundling import bundle as bundle
    from sentlab.api.checking import CheckResult as CheckResult
    from sentlab.api.checking import check as check
    from sentlab.api.comparing import Comparison as Comparison
    from sentlab.api.fitting import FitResult as FitResult
    from sentlab.api.fitting import fit as fit
    from sentlab.api.from_names import UnscoredFit as UnscoredFit
    from sentlab.api.published import load_corpus as load_corpus
    from sentlab.api.study_result import StudyResult as StudyResult
    from sentlab.api.study_result import results as results
    from sentlab.api.suggesting import suggest as suggest
    from sentlab.api.tuning import tune as tune
    from sentlab.api.upgrading import upgrade as upgrade
    from sentlab.pipeline.analysis.diagnostics import Diagnostics as Diagnostics
    from sentlab.pipeline.analysis.summary import Summary as Summary
    from sentlab.pipeline.fitting.plans.planning import Planner as Planner
    from sentlab.pipeline.forms.base import Form as Form
    from sentlab.pipeline.forms.predictions import Predictions as Predictions
    from sentlab.pipeline.messages import SentlabError as SentlabError
    from sentlab.pipeline.metrics.metric import Metric as Metric
    from sentlab.pipeline.metrics.metric import TaskMetrics as TaskMetrics
    from sentlab.pipeline.metrics.scores import Score as Score
    from sentlab.pipeline.models.base import CountingModel as CountingModel
    from sentlab.pipeline.models.base import DefaultFor as DefaultFor
    from sentlab.pipeline.models.base import EpochSettings as EpochSettings
    from sentlab.pipeline.models.base import Model as Model
    from sentlab.pipeline.models.base import OnlyFor as OnlyFor
    from sentlab.pipeline.models.base import Settings as Settings
    from sentlab.pipeline.models.base import Task as Task
    from sentlab.pipeline.models.base import Traits as Traits
    from sentlab.pipeline.models.counting.ngrams import NgramModel as NgramModel
    from sentlab.pipeline.models.counting.ngrams import NgramSettings as NgramSettings
    from sentlab.pipeline.models.decoders.base import Decoder as Decoder
    from sentlab.pipeline.models.examples import Examples as Examples
    from sentlab.pipeline.models.neural import NeuralModel as NeuralModel
    from sentlab.pipeline.models.neural import NeuralSettings as NeuralSettings
    from sentlab.pipeline.models.registry import register as register
    from sentlab.pipeline.models.sequence.base import Encoder as Encoder
    from sentlab.pipeline.models.sequence.base import SequenceModel as SequenceModel
    from sentlab.pipeline.models.sequence.base import SequenceSettings as SequenceSettings
    from sentlab.pipeline.portable.answers import Answerer as Answerer
    from sentlab.pipeline.portable.classes import Prediction as Prediction
    from sentlab.pipeline.portable.tasks import Emits as Emits
    from sentlab.pipeline.portable.tasks import register_task as register_task
    from sentlab.pipeline.report.per_task.base import TaskReport as TaskReport
    from sentlab.pipeline.saved_models.classifier import Classifier as Classifier
    from sentlab.pipeline.saved_models.classifier import load as load
    from sentlab.pipeline.saved_models.scorers import Scorer as Scorer
    from sentlab.pipeline.tasks.label.estimator import TextClassifier as TextClassifier
    from sentlab.pipeline.tasks.lm.answer import Likelihood as Likelihood
    from sentlab.pipeline.tasks.multi_label.answer import Labelling as Labelling
    from sentlab.pipeline.tasks.number.answer import Measurement as Measurement
    from sentlab.pipeline.tasks.number.estimator import TextRegressor as TextRegressor
    from sentlab.pipeline.tasks.seq2seq.answer import Translation as Translation
    from sentlab.pipeline.tasks.tags.answer import Tagging as Tagging
    from sentlab.pipeline.user_files.readers.base import Reader as Reader

_MODULES = {
    name.name: str(line.module)
    for line in ast.walk(ast.parse(Path(__file__).read_bytes()))
    if isinstance(line, ast.ImportFrom)
    for name in line.names
    if name.asname
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'sentlab' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
