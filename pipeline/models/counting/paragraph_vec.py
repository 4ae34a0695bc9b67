"""Paragraph vectors (Le and Mikolov 2014): a vector per text, fitted to predict its words, then logistic regression.

PV-DM and PV-DBOW vectors are joined. gensim trains both with the paper's hierarchical softmax, each training row a
document. A new text's vector is fitted with all else frozen, through as many passes as training took.
Departures: PV-DM averages the text's vector with the words on both sides, where the paper concatenates those before.
The classifier reads each vector scaled to one length.
New vectors start at zero and see the whole window; gensim's own inference is random, and differs between processes.
"""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy import float32, ndarray
from pydantic import Field
from scipy.special import softmax

from ...randomness import stream
from ..base import CountingModel, EpochSettings, Traits
from ..examples import Examples
from ..kernels.compiled import kernel
from ..registry import Published, register
from ..task import Weights
from .ngrams import per_class

_KINDS = ("dm", "dbow")
_CLASSIFIER_ROWS = 4096
# Per epoch. Small corpora get several passes, so that their classifier is as near its optimum as a large one's.
_CLASSIFIER_STEPS = 1000
_WORDS_PER_PREDICTION = 50_000


class ParagraphSettings(EpochSettings):
    epochs: int = Field(10, ge=1)
    dim: int = Field(400, ge=1, description="size of each of a text's two vectors")
    window: int = Field(8, ge=1, description="PV-DM's context: this many words on each side")
    rate: float = Field(0.15, gt=0, description="SGD rate of the first epoch; it falls in a line to zero")
    classifier_reads: Literal["trained", "inferred"] = Field(
        "trained", description="the training rows' own vectors, or ones fitted afterwards as a new text's are"
    )
    classifier_rows: int | None = Field(None, ge=1, description="the classifier learns from so many, the longest")


@register(
    "paragraph-vec",
    "logistic regression on PV-DM and PV-DBOW vectors",
    Published("Le 2014", {"sst1": 48.7, "sst2": 87.8}),
    Published("Le 2014", {"sst1": 48.7, "sst2": 87.8}, when={"classifier_rows": 15000, "classifier_reads": "inferred"}),
)
class ParagraphVec(CountingModel):
    Settings = ParagraphSettings
    traits = Traits(order_sensitive=True)
    slowness = 15
    passes = 0

    def train_epoch(self, examples: Examples, epoch: int) -> None:
        from gensim.models.doc2vec import TaggedDocument

        order = stream(self.task.seed, "batch order", epoch).permutation(len(examples)).tolist()
        words = np.array(self.task.words, object)[examples.words]
        documents = [TaggedDocument(list(words[examples.starts[row] : examples.ends[row]]), [row]) for row in order]
        rates = self.settings.rate * (1 - np.arange(self.passes + 1) / max(self.settings.epochs, self.passes + 1))
        for trainer in self.trainers.values():
            if not self.passes:
                trainer.build_vocab(documents)
            trainer.alpha = rates[-1]
            trainer.train(documents, total_examples=len(documents), epochs=1, end_alpha=rates[-1])
        self.passes += 1
        self.learnt = {"rates": rates.astype(float32), **self._frozen_parts()}
        self.learnt |= self._classifier(examples, order)

    @cached_property
    def trainers(self) -> dict[str, Any]:
        from gensim.models.doc2vec import Doc2Vec

        # One thread and no subsampling: the same seed repeats, and inference sees words as often as training did.
        common = {"hs": 1, "negative": 0, "min_count": 1, "sample": 0, "workers": 1, "shrink_windows": False}
        sizes = {"vector_size": self.settings.dim, "window": self.settings.window, "seed": self.task.seed}
        return {kind: Doc2Vec(dm=int(kind == "dm"), dm_mean=1, **common, **sizes) for kind in _KINDS}

    def _frozen_parts(self) -> Weights:
        """Return what inference keeps fixed: word vectors, the softmax tree's weights and each word's path down it.

        Words go by our numbers, not gensim's. PV-DM and PV-DBOW count the same words, so they share the paths.
        """
        known = self.trainers["dm"].wv
        numbers = [number for number, word in enumerate(self.task.words) if word in known]
        rows = [known.get_index(self.task.words[number]) for number in numbers]
        depths = np.zeros(len(self.task.words), np.int64)
        depths[numbers] = [len(known.expandos["code"][row]) for row in rows]
        vectors = np.zeros((len(depths), self.settings.dim), float32)
        vectors[numbers] = known.vectors[rows]
        return {
            "words": vectors,
            "path_bounds": np.cumsum([0, *depths]),
            **{name: np.concatenate(known.expandos[name][rows]).astype(np.int32) for name in ("point", "code")},
            **{kind: trainer.syn1 for kind, trainer in self.trainers.items()},
        }

    def _classifier(self, examples: Examples, order: list[int]) -> Weights:
        """Fit multinomial logistic regression on the training rows' vectors, and return its weights.

        It is fitted as an MLP with no hidden layer, which needs no copy of all the vectors.
        """
        from sklearn.neural_network import MLPClassifier

        tables, labels = [trainer.dv.vectors for trainer in self.trainers.values()], examples.labels
        if self.settings.classifier_rows:
            kept = np.array(order)[np.argsort(-examples.lengths[order], kind="stable")[: self.settings.classifier_rows]]
            examples, tables, labels = examples.take(kept), [table[kept] for table in tables], labels[kept]
        if self.settings.classifier_reads == "inferred":
            tables = np.hsplit(self.infer(examples), len(_KINDS))
        random, seen = stream(self.task.seed, "classifier"), np.unique(labels)
        fitted = MLPClassifier((), alpha=1.0, batch_size=128, random_state=self.task.seed)
        for _ in range(_CLASSIFIER_STEPS * 128 // _CLASSIFIER_ROWS):
            rows = random.integers(len(labels), size=_CLASSIFIER_ROWS)
            fitted.partial_fit(_joined([table[rows] for table in tables]), labels[rows], classes=seen)
        coefficients = np.zeros((self.task.classes, 2 * self.settings.dim))
        intercepts = np.full(self.task.classes, -np.inf)
        # Two classes share one logit, which `per_class` would count twice.
        share = 0.5 if len(seen) == 2 else 1
        coefficients[seen], intercepts[seen] = per_class(share * fitted.coefs_[0].T, share * fitted.intercepts_[0])
        return {"coefficients": coefficients, "intercepts": intercepts}

    def predict(self, examples: Examples) -> ndarray:
        scores = [self.infer(chunk) @ self.learnt["coefficients"].T for chunk in examples.chunks(_WORDS_PER_PREDICTION)]
        return softmax(np.concatenate(scores) + self.learnt["intercepts"], axis=1)

    def infer(self, examples: Examples) -> ndarray:
        learnt, spans = self.learnt, (examples.words, examples.starts, examples.ends)
        frozen = [learnt[name] for name in ("words", "path_bounds", "point", "code", "rates")]
        return _joined([_infer(*spans, *frozen, learnt[k], self.settings.window * (k == "dm")) for k in _KINDS])

    def parameter_counts(self) -> dict[str, int]:
        return super().parameter_counts() | {"embedding": self.learnt["words"].size}

    def fitted_numbers(self) -> int:
        return sum(self.learnt[name].size for name in ("words", *_KINDS, "coefficients", "intercepts"))


def _joined(parts: list[ndarray]) -> ndarray:
    """Scale each part's vectors to one length, and join the parts side by side.

    A vector grows with its text, and training phrases are shorter than test sentences.
    """
    return np.hstack([part / np.sqrt(np.mean(part**2, axis=1, keepdims=True)).clip(min=1e-9) for part in parts])


@kernel
def _infer(
    words: ndarray,
    starts: ndarray,
    ends: ndarray,
    word_vectors: ndarray,
    path_bounds: ndarray,
    points: ndarray,
    codes: ndarray,
    rates: ndarray,
    nodes: ndarray,
    window: int,
) -> ndarray:
    """Fit a vector for each text by SGD, with all else frozen. With a window of 0 this is PV-DBOW."""
    vectors = np.zeros((len(starts), nodes.shape[1]), float32)
    for row, vector in enumerate(vectors):
        text = words[starts[row] : ends[row]]
        text = text[path_bounds[text + 1] > path_bounds[text]]
        contexts, sizes = np.zeros((len(text), len(vector)), float32), np.ones(len(text), float32)
        for t in range(len(text)):
            for other in range(max(0, t - window), min(len(text), t + window + 1)):
                if other != t:
                    contexts[t] += word_vectors[text[other]]
                    sizes[t] += 1
        for rate in rates:
            for t, word in enumerate(text):
                hidden = (vector + contexts[t]) / sizes[t]
                for step in range(path_bounds[word], path_bounds[word + 1]):
                    node, score = nodes[points[step]], float32(0)
                    for i in range(len(node)):
                        score += hidden[i] * node[i]
                    error = float32(rate * (1 - codes[step] - 1 / (1 + np.exp(-score))))
                    for i in range(len(node)):
                        vector[i] += error * node[i]
    return vectors
