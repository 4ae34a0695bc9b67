"""The settings that the sequence models share."""

from typing import Annotated, Literal

from pydantic import Field

from ...portable.tasks import Emits
from ..embedding import PRETRAINED, RANDOM
from ..heads.tags import TagSettings
from ..needs import FOR_WHOLE_TEXTS, DefaultFor, OnlyFor
from ..neural import NeuralSettings

Pooling = Annotated[Literal["max", "mean", "last"], FOR_WHOLE_TEXTS]
WordRate = Annotated[float, DefaultFor(Emits.TAGS, 0.1), DefaultFor(Emits.NEXT_TOKEN, 0.1), DefaultFor(Emits.TEXT, 0.1)]


class AdamSettings(NeuralSettings):
    vectors: Annotated[str, DefaultFor(Emits.NEXT_TOKEN, RANDOM), DefaultFor(Emits.TEXT, RANDOM)] = Field(PRETRAINED)
    epochs: Annotated[int, DefaultFor(Emits.TAGS, 8), DefaultFor(Emits.NEXT_TOKEN, 6), DefaultFor(Emits.TEXT, 8)] = (
        Field(20, ge=1)
    )
    patience: Annotated[int, DefaultFor(Emits.TEXT, 8)] = Field(3, ge=1)
    batch_size: Annotated[
        int, DefaultFor(Emits.TAGS, 24), DefaultFor(Emits.NEXT_TOKEN, 32), DefaultFor(Emits.TEXT, 64)
    ] = Field(50, ge=1)
    hidden: Annotated[int, DefaultFor(Emits.NEXT_TOKEN, 256)] = Field(128, ge=1, description="size of a state")
    dropout: Annotated[float, DefaultFor(Emits.NEXT_TOKEN, 0.2), DefaultFor(Emits.TEXT, 0.2)] = Field(
        0.3, ge=0, lt=1, description="share of word-vector entries and pooled features dropped"
    )
    rate: Annotated[
        float, DefaultFor(Emits.TAGS, 5e-3), DefaultFor(Emits.NEXT_TOKEN, 4e-3), DefaultFor(Emits.TEXT, 4e-3)
    ] = Field(1e-3, gt=0, description="Adam rate of all but the word vectors")
    word_rate: WordRate = Field(0.01, gt=0, description="AdaGrad rate of the word vectors")


class SequenceSettings(AdamSettings, TagSettings):
    """The settings of a `SequenceModel`."""

    layers: int = Field(1, ge=1, description="layers of the encoder")
    pooling: Pooling = Field("max", description="how the states become one vector")
    random_dim: Annotated[int, FOR_WHOLE_TEXTS] = Field(300, ge=1)
    word_dim: Annotated[
        int,
        OnlyFor(Emits.TAGS, Emits.NEXT_TOKEN, Emits.TEXT),
        DefaultFor(Emits.NEXT_TOKEN, 192),
        DefaultFor(Emits.TEXT, 128),
    ] = Field(100, ge=1, description="size of the word vectors; pretrained ones are projected to it")
    word_dropout: Annotated[float, OnlyFor(Emits.TAGS)] = Field(
        1, ge=0, description="a word seen n times is read as unknown in this many of n + this many times"
    )
    inner_dropout: Annotated[
        float, OnlyFor(Emits.NEXT_TOKEN, Emits.TEXT), DefaultFor(Emits.NEXT_TOKEN, 0.1), DefaultFor(Emits.TEXT, 0.1)
    ] = Field(0, ge=0, lt=1, description="share dropped of what each layer hands to the next")
    weight_decay: Annotated[float, OnlyFor(Emits.NEXT_TOKEN, Emits.TEXT)] = Field(
        0.05, ge=0, description="share of the rate by which weights shrink at each step"
    )
    samples: Annotated[int | None, OnlyFor(Emits.NEXT_TOKEN, Emits.TEXT)] = Field(
        400, ge=1, description="words scored at each training step, beside the batch's own; null scores them all"
    )
    beam: Annotated[int, OnlyFor(Emits.TEXT)] = Field(
        4, ge=1, le=64, description="outputs kept side by side while writing; 1 is greedy"
    )


class AttendingSettings(SequenceSettings):
    """The settings of a model whose decoder is recurrent."""

    attention: Annotated[bool, OnlyFor(Emits.TEXT)] = Field(
        True, description="the decoder looks at every word of the source; false gives it only one summary"
    )
