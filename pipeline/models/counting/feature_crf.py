"""A CRF (Lafferty et al. 2001) on hand-made features of each word and its neighbours, trained by CRFsuite's L-BFGS.

The features are the word, its shape, its first and last letters, and the two words to each side, alone and in pairs.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydantic import Field

from ...portable.tasks import Emits
from ...portable.text.crf import Crf
from ...portable.text.word_features import word_features
from ..base import CountingModel, Settings, Traits
from ..examples import Examples
from ..identifiers import FEWEST_TEXTS, IDENTIFIER, originals
from ..registry import register
from ..task import DataSize, Weights

_BYTES_PER_TOKEN = 3000


class CrfSettings(Settings):
    l1: float = Field(0.05, ge=0, description="penalty on the weights' sizes, which sets most to zero")
    l2: float = Field(0.05, ge=0, description="penalty on their squares")
    iterations: int = Field(80, ge=1, description="most steps of L-BFGS")


@register("crf", "a CRF on features of each word and its neighbours")
class FeatureCrf(CountingModel):
    Settings = CrfSettings
    traits = Traits(order_sensitive=True)
    emits = (Emits.TAGS,)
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
            rare = _of_rare_identifiers(examples)
            crf = Crf.from_crfsuite(file.read_bytes(), lambda feature: feature not in rare)
        self.load_weights(crf.as_weights())

    def load_weights(self, weights: Weights) -> None:
        self.crf = Crf.from_weights(weights)
        self.learnt = self.crf.as_weights()

    def predict(self, examples: Examples) -> np.ndarray:
        return np.fromiter(map(self.crf.tag, examples.written()), object, len(examples))

    def fitted_numbers(self) -> int:
        return len(self.crf.states.values) + int(np.count_nonzero(self.crf.moves))


def _of_rare_identifiers(examples: Examples) -> set[str]:
    sentences = {text: words for words in examples.written() if IDENTIFIER.search(text := " ".join(words))}
    features = [set().union(*word_features(words)) for words in sentences.values()]
    counts = Counter(feature for place in originals(list(sentences)) for feature in features[place])
    rare = (feature for feature in set().union(*features) if counts[feature] < FEWEST_TEXTS)
    return {feature for feature in rare if IDENTIFIER.search(feature.partition(" ")[2])}
