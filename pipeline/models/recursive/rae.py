"""The semi-supervised recursive autoencoder (Socher et al. 2011). It builds its own trees, so it needs no parser.

Neighbours give p = tanh(W [c1; c2] + b), scaled to length 1, and are rebuilt from it as W' p + b'. The pair
with the least error is merged, each child's error weighted by its share of the words. The loss is `reconstruction`
times that error plus the rest times each node's cross-entropy against the sentence's label.
Departures: AdaGrad on batches for L-BFGS; losses are means over a sentence's nodes; the softmax that answers, over the
root and the mean node, is trained together with the rest and not after it. It trains on the CPU only.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy import float32, ndarray
from pydantic import Field
from torch import Tensor, nn

from ..base import Traits
from ..embedding import RANDOM, small_vectors
from ..examples import Examples, Trees
from ..kernels.compiled import kernel
from ..kernels.lanes import LANES, load, store, tanh
from ..kernels.levels import by_level
from ..kernels.products import multiply
from ..neural import NeuralModel, StepSettings
from ..registry import Published, register
from ..tensors import shared
from .base import near_the_mean, sweep


class RaeSettings(StepSettings):
    vectors: str = RANDOM
    patience: int = Field(3, ge=1)
    dim: int = Field(100, ge=1, description="size of word and phrase vectors")
    reconstruction: float = Field(0.2, ge=0, lt=1, description="the reconstruction error's share of the loss")
    rate: float = Field(0.01, gt=0, description="AdaGrad rate of the encoder and decoder")
    word_rate: float = Field(0.03, gt=0, description="AdaGrad rate of the word vectors")
    output_rate: float = Field(0.1, gt=0, description="AdaGrad rate of the classifiers")
    l2: float = Field(1e-4, ge=0, description="weight decay on all but the word vectors")


class Network(nn.Module):
    def __init__(self, embedding: nn.Embedding, classes: int) -> None:
        super().__init__()
        dim = embedding.embedding_dim
        self.embedding = embedding
        self.encoder, self.decoder = near_the_mean(dim), nn.Linear(dim, 2 * dim)
        self.node_output, self.output = nn.Linear(dim, classes), nn.Linear(2 * dim, classes)

    def leaf(self, words: Tensor) -> Tensor:
        return self.embedding(words)

    def compose(self, left: Tensor, right: Tensor) -> Tensor:
        return nn.functional.normalize(self.encoder(torch.cat([left, right], dim=1)).tanh(), eps=1e-6)

    def features(self, states: Tensor) -> Tensor:
        return states


@register(
    "rae",
    "recursive autoencoder that builds its own trees",
    Published("Socher 2011", {"mr": 77.7, "mpqa": 86.4}),
    Published("Socher 2011", {"mr": 77.7, "mpqa": 86.4}, when={"vectors": "pretrained"}),
)
class Rae(NeuralModel):
    Settings = RaeSettings
    traits = Traits(order_sensitive=True)
    uses_gpu = False

    def build(self) -> Network:
        words = small_vectors(self.settings, self.task, self.settings.dim, 0.05)
        return Network(self.embedding(words), self.task.classes)

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        network, settings = self.network, self.settings
        groups = [
            {"params": [*network.encoder.parameters(), *network.decoder.parameters()], "lr": settings.rate},
            {"params": [*network.node_output.parameters(), *network.output.parameters()], "lr": settings.output_rate},
        ]
        return [torch.optim.Adagrad(groups, weight_decay=settings.l2, eps=1e-6), *self.word_optimisers()]

    def parse(self, batch: Examples) -> tuple[Examples, ndarray]:
        """Build the batch's trees, and return the batch with them and the number of words under each node.

        An empty sentence is read as one unknown word.
        """
        lengths = batch.lengths.clip(min=1)
        padded = batch.padded().astype(np.int32)
        starts = np.arange(len(batch)) * padded.shape[1]
        layers = (self.network.encoder, self.network.decoder)
        weights = tuple((shared(layer.weight).T.copy(), shared(layer.bias)) for layer in layers)
        left, right, sizes = _merge_greedily(shared(self.network.embedding.weight), padded, lengths, *weights)
        nodes = 2 * lengths - 1
        trees = Trees(np.cumsum(nodes) - nodes, left, right, np.repeat(np.arange(len(batch), dtype=np.int32), nodes))
        return replace(batch, words=padded.ravel(), starts=starts, ends=starts + lengths, trees=trees), sizes

    def logits(self, batch: Examples) -> Tensor:
        return self._run(batch)[0]

    def loss(self, batch: Examples) -> Tensor:
        logits, states, sentence, errors = self._run(batch)
        labels, nodes = self.tensor(batch.labels), sentence.bincount()[sentence]
        node_losses = nn.functional.cross_entropy(self.network.node_output(states), labels[sentence], reduction="none")
        share = self.settings.reconstruction
        per_node = ((share * errors + (1 - share) * node_losses) / nodes).sum() / len(batch)
        return per_node + nn.functional.cross_entropy(logits, labels)

    def _run(self, batch: Examples) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the sentences' logits, and each node's state, sentence and reconstruction error."""
        parsed, sizes = self.parse(batch)
        levels = by_level(parsed)
        states, sentence = sweep(self.network, levels, self.tensor), self.tensor(levels.labels)
        leaves, children = len(levels.words), levels.children[len(levels.words) :]
        child_sizes = self.tensor(sizes[np.argsort(levels.place)][children])
        misses = self.network.decoder(states[leaves:]).unflatten(1, (2, -1)) - states[children]
        errors = (misses.square().sum(2) * child_sizes).sum(1) / child_sizes.sum(1)
        mean = (
            states.new_zeros(len(batch), states.shape[1]).index_add(0, sentence, states) / sentence.bincount()[:, None]
        )
        logits = self.network.output(torch.cat([states[levels.roots], mean], dim=1))
        return logits, states, sentence, nn.functional.pad(errors, (leaves, 0))


@kernel
def _merge_greedily(table: ndarray, words: ndarray, lengths: ndarray, encoder: tuple, decoder: tuple) -> tuple:
    """Build each sentence's tree by always merging the neighbours with the least reconstruction error.

    Returns the left child, right child and size of every node, numbered as in `corpora.trees.Tree`.
    """
    left, right = np.full((2, (2 * lengths - 1).sum()), -1, np.int32)
    all_sizes, first = np.ones(len(left), float32), 0
    for row, length in enumerate(lengths):
        sizes, states = all_sizes[first:], np.empty((2 * length - 1, table.shape[1]), float32)
        states[:length] = table[words[row, :length]]
        tops = list(range(length))
        # By a pair's left node: their parent and its error.
        parents, errors = np.empty_like(states), np.empty(len(states), float32)
        _try_pairs(states, sizes, tops, encoder, decoder, parents, errors)
        for node in range(length, 2 * length - 1):
            at = 0
            for other in range(1, len(tops) - 1):
                at = other if errors[tops[other]] < errors[tops[at]] else at
            left[first + node], right[first + node] = tops[at], tops[at + 1]
            states[node], sizes[node] = parents[tops[at]], sizes[tops[at]] + sizes[tops[at + 1]]
            tops[at] = node
            tops.pop(at + 1)
            _try_pairs(states, sizes, tops[max(at - 1, 0) : at + 2], encoder, decoder, parents, errors)
        first += len(states)
    return left, right, all_sizes


@kernel
def _try_pairs(
    states: ndarray, sizes: ndarray, run: list, encoder: tuple, decoder: tuple, parents: ndarray, errors: ndarray
) -> None:
    dim = states.shape[1]
    pairs = np.empty((len(run) - 1, 2 * dim), float32)
    encoded, rebuilt = np.empty((len(pairs), dim), float32), np.empty_like(pairs)
    for n in range(len(pairs)):
        pairs[n, :dim], pairs[n, dim:] = states[run[n]], states[run[n + 1]]
    multiply(pairs, encoder[0], encoded)
    encoded += encoder[1]
    for n in range(len(pairs)):
        for i in range(0, dim, LANES):
            store(encoded, n, i, tanh(load(encoded, n, i)))
        encoded[n] /= max(np.sqrt((encoded[n] * encoded[n]).sum()), float32(1e-6))
    multiply(encoded, decoder[0], rebuilt)
    misses = (rebuilt + decoder[1] - pairs) ** 2
    for n in range(len(pairs)):
        first, second = sizes[run[n]], sizes[run[n + 1]]
        parents[run[n]] = encoded[n]
        errors[run[n]] = (first * misses[n, :dim].sum() + second * misses[n, dim:].sum()) / (first + second)
