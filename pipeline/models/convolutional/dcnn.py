"""The dynamic CNN (Kalchbrenner et al. 2014). Each layer is a wide row-wise convolution, folding, k-max pooling, tanh.

Folding adds neighbouring rows. Layer l of L keeps, in order, the max(k, ceil((L - l) / L x length)) largest values.
Departures: the paper's sizes for binary SST are the default, and kim-rivals.yaml has the others; an odd last row is
folded with zeros; a sentence too short to give k values is filled up with zeros; AdaGrad's rate is 0.03, not 0.1.
"""

from typing import Annotated, Any, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from ...portable.tasks import Emits
from ..base import Traits
from ..registry import Published, register
from ..tensors import Dropout, real_positions
from .rowwise import RowwiseConvolution, RowwiseModel, RowwiseSettings

PerLayer = tuple[Annotated[int, Field(ge=1)], ...]


class DcnnSettings(RowwiseSettings):
    widths: PerLayer = Field((7, 5), min_length=1, description="filter width of each layer")
    maps: PerLayer = Field((6, 14), min_length=1, description="feature maps of each layer")
    k: int = Field(4, ge=1, description="values that the top layer keeps of each row")

    @model_validator(mode="after")
    def _one_of_each_per_layer(self) -> Self:
        if len(self.widths) != len(self.maps):
            raise ValueError("`widths` and `maps` need one entry each per layer")
        return self


class Network(nn.Module):
    def __init__(self, embedding: nn.Embedding, settings: DcnnSettings, classes: int) -> None:
        super().__init__()
        self.embedding, self.k = embedding, settings.k
        self.convolutions: Any = nn.ModuleList()
        self.biases = nn.ParameterList()
        rows, maps_in = embedding.embedding_dim, 1
        for width, maps in zip(settings.widths, settings.maps, strict=True):
            self.convolutions.append(RowwiseConvolution(rows, maps_in, maps, width))
            rows, maps_in = (rows + 1) // 2, maps
            self.biases.append(torch.zeros(rows, 1, 1, maps))
        self.output = nn.Sequential(Dropout(settings.dropout), nn.Linear(rows * maps_in * self.k, classes))

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        shortest = max(1, self.k - self.convolutions[0].width + 1)
        words = nn.functional.pad(words, (0, max(0, shortest - words.shape[1])))
        lengths = present = lengths.clamp(min=shortest)
        x, layers = self.embedding(words).permute(2, 0, 1)[..., None], len(self.convolutions)
        for layer, (convolution, bias) in enumerate(zip(self.convolutions, self.biases, strict=True), 1):
            overhang = convolution.width - 1
            x = fold(convolution(nn.functional.pad(x, (0, 0, overhang, overhang))))
            kept = (-(-(layers - layer) * lengths // layers)).clamp(min=self.k)
            most = max(self.k, -(-(layers - layer) * words.shape[1] // layers))
            x = (k_max(x, present + overhang, kept, most) + bias).tanh() * real_positions(kept, most)[..., None]
            present = kept
        return self.output(x.transpose(0, 1).flatten(1))


def fold(x: Tensor) -> Tensor:
    if len(x) % 2:
        x = torch.cat([x, torch.zeros_like(x[:1])])
    return x.unflatten(0, (-1, 2)).sum(1)


def k_max(x: Tensor, lengths: Tensor, k: Tensor, most: int) -> Tensor:
    """Keep the k largest values among each sentence's first `lengths` positions, in their order.

    The result has `most` positions, and those after a sentence's k are arbitrary.
    """
    with torch.no_grad():
        positions = x.shape[2]
        scores = x.masked_fill(~real_positions(lengths, positions)[..., None], -torch.inf).transpose(2, 3).contiguous()
        # Stable, so that of equal values the same ones are kept in any batch.
        largest = scores.argsort(dim=3, descending=True, stable=True)[..., :most]
        in_order = largest.masked_fill(~real_positions(k, most)[:, None], positions - 1).sort(dim=3).values
    return x.gather(2, in_order.transpose(2, 3))


@register(
    "dcnn",
    "dynamic CNN: wide convolutions, folding and k-max pooling",
    Published("Kalchbrenner 2014", {"sst1": 48.5, "sst2": 86.8, "trec": 93.0}),
    Published(
        "Kalchbrenner 2014", {"sst2": 86.8}, when={"word_sd": 0.01, "word_l2": 1e-4, "rate": 0.1, "word_rate": 0.1}
    ),
    Published(
        "Kalchbrenner 2014",
        {"sst1": 48.5},
        when={
            "widths": [10, 7],
            "maps": [6, 12],
            "k": 5,
            "word_sd": 0.01,
            "word_l2": 1e-4,
            "rate": 0.1,
            "word_rate": 0.1,
        },
    ),
    Published(
        "Kalchbrenner 2014",
        {"trec": 93.0},
        when={"widths": [8], "maps": [5], "dim": 32, "word_sd": 0.01, "word_l2": 1e-3, "restart": 5},
    ),
)
class Dcnn(RowwiseModel):
    Settings = DcnnSettings
    emits = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES)
    traits = Traits(order_sensitive=True)

    def build(self) -> Network:
        return Network(self.words(), self.settings, self.task.classes)
