"""The settings that the sequence models share."""

from typing import Annotated, Literal

from pydantic import Field

from ...forms.base import LABEL, LM, MULTI_LABEL, PAIRS, SEQ2SEQ, TAGS
from ..base import DefaultFor, OnlyFor
from ..embedding import PRETRAINED, RANDOM
from ..heads.tags import TagSettings
from ..neural import NeuralSettings

Pooling = Annotated[Literal["max", "mean", "last"], OnlyFor(LABEL, MULTI_LABEL, PAIRS)]
WordRate = Annotated[float, DefaultFor(TAGS, 0.1), DefaultFor(LM, 0.1), DefaultFor(SEQ2SEQ, 0.1)]


class AdamSettings(NeuralSettings):
    vectors: Annotated[str, DefaultFor(LM, RANDOM), DefaultFor(SEQ2SEQ, RANDOM)] = Field(PRETRAINED)
    epochs: Annotated[int, DefaultFor(TAGS, 8), DefaultFor(LM, 6), DefaultFor(SEQ2SEQ, 8)] = Field(20, ge=1)
    patience: Annotated[int, DefaultFor(SEQ2SEQ, 8)] = Field(3, ge=1)
    batch_size: Annotated[int, DefaultFor(TAGS, 24), DefaultFor(LM, 32), DefaultFor(SEQ2SEQ, 64)] = Field(50, ge=1)
    hidden: Annotated[int, DefaultFor(LM, 256)] = Field(128, ge=1, description="size of a state")
    dropout: Annotated[float, DefaultFor(LM, 0.2), DefaultFor(SEQ2SEQ, 0.2)] = Field(
        0.3, ge=0, lt=1, description="share of word-vector entries and pooled features dropped"
    )
    rate: Annotated[float, DefaultFor(TAGS, 5e-3), DefaultFor(LM, 4e-3), DefaultFor(SEQ2SEQ, 4e-3)] = Field(
        1e-3, gt=0, description="Adam rate of all but the word vectors"
    )
    word_rate: WordRate = Field(0.01, gt=0, description="AdaGrad rate of the word vectors")


class SequenceSettings(AdamSettings, TagSettings):
    """The settings of a `SequenceModel`."""

    layers: int = Field(1, ge=1, description="layers of the encoder")
    pooling: Pooling = Field("max", description="how the states become one vector")
    random_dim: Annotated[int, OnlyFor(LABEL, MULTI_LABEL, PAIRS)] = Field(300, ge=1)
    word_dim: Annotated[int, OnlyFor(TAGS, LM, SEQ2SEQ), DefaultFor(LM, 192), DefaultFor(SEQ2SEQ, 128)] = Field(
        100, ge=1, description="size of the word vectors; pretrained ones are projected to it"
    )
    word_dropout: Annotated[float, OnlyFor(TAGS)] = Field(
        1, ge=0, description="a word seen n times is read as unknown in this many of n + this many times"
    )
    inner_dropout: Annotated[float, OnlyFor(LM, SEQ2SEQ), DefaultFor(LM, 0.1), DefaultFor(SEQ2SEQ, 0.1)] = Field(
        0, ge=0, lt=1, description="share dropped of what each layer hands to the next"
    )
    weight_decay: Annotated[float, OnlyFor(LM, SEQ2SEQ)] = Field(
        0.05, ge=0, description="share of the rate by which weights shrink at each step"
    )
    samples: Annotated[int | None, OnlyFor(LM, SEQ2SEQ)] = Field(
        400, ge=1, description="words scored at each training step, beside the batch's own; null scores them all"
    )
    beam: Annotated[int, OnlyFor(SEQ2SEQ)] = Field(
        4, ge=1, le=64, description="outputs kept side by side while writing; 1 is greedy"
    )


class AttendingSettings(SequenceSettings):
    """The settings of a model whose decoder is recurrent."""

    attention: Annotated[bool, OnlyFor(SEQ2SEQ)] = Field(
        True, description="the decoder looks at every word of the source; false gives it only one summary"
    )
