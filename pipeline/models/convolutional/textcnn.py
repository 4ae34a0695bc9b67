"""TextCNN (Kim 2014): softmax(W dropout(max over time of ReLU(filters * word vectors + b))).

Windows may overhang both ends of a sentence, where they see zeros. Adadelta; after each step every class's
output weights are capped in norm. Departures: dropout scales up in training rather than down at test time,
and training stops early by `patience`.

The network here runs on any device. On a CPU, `kernels/textcnn_kernels.py` computes the same from the same weights.
"""

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from ...portable.tasks import Emits
from ...randomness import stream
from ..base import Traits
from ..embedding import RANDOM
from ..examples import Examples
from ..kernels import textcnn_kernels as kernels
from ..neural import CompiledModel, NeuralSettings
from ..registry import Published, preset, register
from ..tensors import real_positions, shared

_WORDS_PER_PREDICTION = 500_000


class TextCnnSettings(NeuralSettings):
    widths: tuple[Annotated[int, Field(ge=1)], ...] = Field((3, 4, 5), min_length=1, description="filter widths")
    maps: int = Field(100, ge=1, description="filters of each width")
    dropout: float = Field(0.5, ge=0, lt=1, description="share of pooled features dropped in training")
    norm_cap: float = Field(3.0, gt=0, description="largest norm of a class's output weights")
    rate: float = Field(1.0, gt=0, description="Adadelta rate")
    second_channel: bool = Field(False, description="add a tuned copy of the word vectors")
    extra_dims: int = Field(0, ge=0, description="tuned dimensions appended to every word vector")


class Windows(NamedTuple):
    """Each filter's best window in each sentence, and how far a unit of it moves each class above the mean class."""

    activations: np.ndarray
    starts: np.ndarray
    widths: np.ndarray
    pulls: np.ndarray

    def span(self, sentence: int, number: int) -> slice:
        start = self.starts[sentence, number]
        return slice(max(start, 0), start + self.widths[number])


class Network(nn.Module):
    """TextCNN's layers. `filters` has a row per (position in the window, filter), in `kernels.Layout`'s order."""

    def __init__(self, embedding: nn.Embedding, settings: TextCnnSettings, classes: int, seed: int) -> None:
        super().__init__()
        self.maps = settings.maps
        self.layout = kernels.layout(settings.widths, settings.maps)
        self.embedding = embedding
        self.tuned_copy = None
        if settings.second_channel:
            self.tuned_copy = nn.Embedding.from_pretrained(embedding.weight.detach().clone(), False, padding_idx=0)
        start = stream(seed, "filters").uniform(-0.01, 0.01, (self.layout.first_row[-1], embedding.embedding_dim))
        self.tuned_dims = None
        if settings.extra_dims:
            # From a stream of their own, so that all else starts as in the other variants.
            random = stream(seed, "extra dimensions")
            start = np.hstack([start, random.uniform(-0.01, 0.01, (len(start), settings.extra_dims))])
            table = torch.from_numpy(random.uniform(-0.25, 0.25, (embedding.num_embeddings, settings.extra_dims)))
            table[0] = 0
            self.tuned_dims = nn.Embedding.from_pretrained(table.float(), False, padding_idx=0)
        self.filters = nn.Parameter(torch.from_numpy(start).float())
        self.bias = nn.Parameter(torch.zeros(len(self.layout.widths)))
        self.output = nn.Linear(len(self.bias), classes)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, words: Tensor, lengths: Tensor, dropout: Tensor | float = 1.0) -> Tensor:
        vectors = self.embedding(words)
        if self.tuned_copy is not None:
            vectors = vectors + self.tuned_copy(words)
        if self.tuned_dims is not None:
            vectors = torch.cat([vectors, self.tuned_dims(words)], dim=2)
        pooled = []
        for first in range(0, len(self.bias), self.maps):
            width = int(self.layout.widths[first])
            rows = (self.layout.first_row[:width] + first).tolist()
            filters = torch.stack([self.filters[row : row + self.maps] for row in rows], dim=2)
            scores = nn.functional.conv1d(vectors.transpose(1, 2), filters, padding=width - 1)
            windows = real_positions((lengths + width - 1).clamp(min=1), scores.shape[2])
            pooled.append(scores.masked_fill(~windows[:, None], -torch.inf).max(dim=2).values)
        return self.output((torch.cat(pooled, dim=1) + self.bias).relu() * dropout)


@register("cnn", "TextCNN with nothing preset, for grids that vary its vectors and freezing")
class TextCnn(CompiledModel):
    Settings = TextCnnSettings
    emits = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES)
    slowness = 8

    @classmethod
    def traits_with(cls, settings: TextCnnSettings) -> Traits:
        return Traits(order_sensitive=max(settings.widths) > 1)

    def build(self) -> Network:
        return Network(self.embedding(sparse=False), self.settings, self.task.classes, self.task.seed)

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        trainable = [parameter for parameter in self.network.parameters() if parameter.requires_grad]
        return [torch.optim.Adadelta(trainable, self.settings.rate, rho=kernels.RHO, eps=kernels.EPSILON)]

    def train_epoch(self, examples: Examples, epoch: int) -> float:
        self.dropout_stream = stream(self.task.seed, "dropout", epoch)
        return super().train_epoch(examples, epoch)

    def dropout(self, batch: Examples) -> np.ndarray:
        """Draw the factor that dropout multiplies each pooled feature by.

        It is drawn on the host, so that every device drops the same features.
        """
        draws = self.dropout_stream.random((len(batch), len(self.network.layout.widths)), np.float32)
        return (draws >= self.settings.dropout) * np.float32(1 / (1 - self.settings.dropout))

    def loss(self, batch: Examples) -> Tensor:
        logits = self.network(*map(self.tensor, (batch.padded(), batch.lengths, self.dropout(batch))))
        return self.output_head.loss(logits, self.tensor(batch.labels))

    def step(self, batch: Examples) -> Tensor | float:
        if self.task.use_kernels:
            return self.trainer.step(batch, self.dropout(batch))
        loss = super().step(batch)
        self.network.output.weight.data.renorm_(2, 0, self.settings.norm_cap)
        return loss

    def predict(self, examples: Examples) -> np.ndarray:
        if not self.task.use_kernels:
            return super().predict(examples)
        logits = np.concatenate([kernels.logits(self.arrays, part) for part in examples.chunks(_WORDS_PER_PREDICTION)])
        return self.output_head.outputs(logits)

    def word_vectors(self) -> np.ndarray | None:
        copy = self.network.tuned_copy
        return super().word_vectors() if copy is None else shared(copy.weight.cpu())

    def windows_found(self, examples: Examples) -> Windows:
        found, output = kernels.forward(self.arrays, examples), self.arrays.output
        pulls = output - output.mean(axis=0) if len(output) > 1 else output
        return Windows(found.features, found.winners, self.network.layout.widths, pulls)

    @property
    def class_biases(self) -> np.ndarray:
        return shared(self.network.output.bias)

    @cached_property
    def trainer(self) -> kernels.Trainer:
        return kernels.Trainer(self.arrays, self.settings.rate, self.settings.norm_cap)

    @cached_property
    def arrays(self) -> kernels.Parameters:
        network = self.network
        columns = (
            (network.embedding, 0),
            (network.tuned_copy, 0),
            (network.tuned_dims, network.embedding.embedding_dim),
        )
        return kernels.Parameters(
            network.layout,
            [kernels.Channel(shared(table.weight), at, table.weight.requires_grad) for table, at in columns if table],
            *map(shared, (network.filters, network.bias, network.output.weight, network.output.bias)),
        )


def _kim(*accuracies: float) -> Published:
    return Published(
        "Kim 2014", dict(zip(("mr", "sst1", "sst2", "subj", "trec", "cr", "mpqa"), accuracies, strict=True))
    )


preset(
    "cnn-rand",
    "TextCNN; random word vectors, tuned",
    "cnn",
    {"vectors": RANDOM, "frozen": False, "second_channel": False},
    _kim(76.1, 45.0, 82.7, 89.6, 91.2, 79.8, 83.4),
)
preset(
    "cnn-static",
    "TextCNN; pretrained word vectors, frozen",
    "cnn",
    {"frozen": True, "second_channel": False},
    _kim(81.0, 45.5, 86.8, 93.0, 92.8, 84.7, 89.6),
)
preset(
    "cnn-non-static",
    "TextCNN; pretrained word vectors, tuned",
    "cnn",
    {"frozen": False, "second_channel": False},
    _kim(81.5, 48.0, 87.2, 93.4, 93.6, 84.3, 89.5),
)
preset(
    "cnn-multichannel",
    "TextCNN; a frozen and a tuned copy of pretrained word vectors",
    "cnn",
    {"frozen": True, "second_channel": True},
    _kim(81.1, 47.4, 88.1, 93.2, 92.2, 85.0, 89.4),
)
preset(
    "cnn-partial",
    "TextCNN; frozen pretrained word vectors with a few tuned dimensions, as Kim proposed",
    "cnn",
    {"frozen": True, "second_channel": False, "extra_dims": 25},
)
