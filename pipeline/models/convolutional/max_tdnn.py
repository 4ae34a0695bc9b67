"""Max-TDNN (Collobert and Weston 2008), as in Kalchbrenner et al. 2014: softmax(W tanh(max over time of m * s + b)).

The convolution is narrow and row-wise. Departure: a sentence shorter than the filter is filled up with zeros.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from ...portable.tasks import Emits
from ..base import Traits
from ..registry import Published, register
from ..tensors import Dropout, real_positions
from .rowwise import RowwiseConvolution, RowwiseModel, RowwiseSettings


class MaxTdnnSettings(RowwiseSettings):
    width: int = Field(6, ge=1, description="filter width")
    maps: int = Field(1, ge=1, description="filters per row")


class Network(nn.Module):
    def __init__(self, embedding: nn.Embedding, settings: MaxTdnnSettings, classes: int) -> None:
        super().__init__()
        features = embedding.embedding_dim * settings.maps
        self.embedding = embedding
        self.convolution = RowwiseConvolution(embedding.embedding_dim, 1, settings.maps, settings.width)
        self.bias = nn.Parameter(torch.zeros(features))
        self.output = nn.Sequential(Dropout(settings.dropout), nn.Linear(features, classes))

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        width = self.convolution.width
        words = nn.functional.pad(words, (0, max(0, width - words.shape[1])))
        scores = self.convolution(self.embedding(words).permute(2, 0, 1)[..., None])
        real = real_positions((lengths - width + 1).clamp(min=1), scores.shape[2])
        pooled = scores.masked_fill(~real[..., None], -torch.inf).amax(dim=2)
        return self.output((pooled.transpose(0, 1).flatten(1) + self.bias).tanh())


@register("max-tdnn", "one narrow row-wise convolution and a max", Published("Kalchbrenner 2014", {"sst1": 37.4}))
class MaxTdnn(RowwiseModel):
    Settings = MaxTdnnSettings
    emits = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES)

    @classmethod
    def traits_with(cls, settings: MaxTdnnSettings) -> Traits:
        return Traits(order_sensitive=settings.width > 1)

    def build(self) -> Network:
        return Network(self.words(), self.settings, self.task.classes)
