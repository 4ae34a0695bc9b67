"""A CRF (Lafferty et al. 2001) on hand-made features of each word and its neighbours, trained by CRFsuite's L-BFGS.

The features are the word, its shape, its first and last letters, and the two words to each side, alone and in pairs.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import Field

from sentlab.pipeline.forms.base import TAGS
from sentlab.pipeline.models.base import CountingModel, DataSize, Settings, Traits, Weights
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.registry import register
from sentlab.pipeline.portable.text.word_features import word_features

_BYTES_PER_TOKEN = 3000


class CrfSettings(Settings):
    l1: float = Field(0.05, ge=0, description="penalty on the weights' sizes, which sets most to zero")
    l2: float = Field(0.05, ge=0, description="penalty on their squares")
    iterations: int = Field(80, ge=1, description="most steps of L-BFGS")


@register("crf", "a CRF on features of each word and its neighbours")
class FeatureCrf(CountingModel):
    Settings = CrfSettings
    traits = Traits(order_sensitive=True)
    serves = (TAGS,)
    uses_torch = False
    slowness = 300

    @classmethod
    def memory_needed(cls, settings: CrfSettings, data: DataSize) -> int:
        return _BYTES_PER_TOKEN * data.tokens

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        import pycrfsuite

        settings = self.settings
        options = {"c1": settings.l1, "c2": settings.l2, "max_iterations": settings.iterations}
        trainer = pycrfsuite.Trainer("lbfgs", options | {"feature.possible_transitions": True}, verbose=False)
        for words, tags in zip(examples.written(), examples.labels, strict=True):
            if words:
                trainer.append(list(word_features(words)), list(map(str, tags)))
        with TemporaryDirectory() as folder:
            trainer.train(str(file := Path(folder, "crf")))
            model = np.frombuffer(file.read_bytes(), np.uint8)
        active = trainer.logparser.last_iteration or {}
        self.load_weights({"crfsuite": model, "weights": np.array([active.get("active_features", 0)])})

    def load_weights(self, weights: Weights) -> None:
        self.learnt = weights
        vars(self).pop("_tagger", None)

    @cached_property
    def _tagger(self) -> Any:
        import pycrfsuite

        # CRFsuite reads these bytes in place, so they must live as long as the tagger.
        self._bytes, tagger = self.learnt["crfsuite"].tobytes(), pycrfsuite.Tagger()
        tagger.open_inmemory(self._bytes)
        return tagger

    def predict(self, examples: Examples) -> np.ndarray:
        tagged: Iterator[list[str]] = (
            self._tagger.tag(list(word_features(words))) if words else [] for words in examples.written()
        )
        return np.fromiter((np.array(tags, np.int64) for tags in tagged), object, len(examples))

    def fitted_numbers(self) -> int:
        return int(self.learnt["weights"][0])
