"""An MLP over the word vectors laid end to end: the counter-example to a sequence model.

Every position has weights of its own, so its size grows with `slots`, what it learns of a word in one place does not
carry to another, and words beyond the last slot are never read.
"""

from pydantic import Field
from torch import Tensor, nn

from ...portable.tasks import Emits
from ..base import Traits
from ..registry import register
from ..tensors import Dropout
from .base import AdamModel, AdamSettings


class FlatMlpSettings(AdamSettings):
    hidden: int = Field(64, ge=1)
    slots: int = Field(50, ge=1, description="words read; the rest of a sentence is dropped")


class Network(nn.Module):
    def __init__(self, embedding: nn.Embedding, settings: FlatMlpSettings, classes: int) -> None:
        super().__init__()
        self.embedding, self.slots = embedding, settings.slots
        self.dropout = Dropout(settings.dropout)
        self.hidden = nn.Linear(settings.slots * embedding.embedding_dim, settings.hidden)
        self.output = nn.Linear(settings.hidden, classes)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        # Empty slots hold zeros, so their weights need no multiplying.
        flat = self.dropout(self.embedding(words[:, : self.slots])).flatten(1)
        hidden = nn.functional.linear(flat, self.hidden.weight[:, : flat.shape[1]], self.hidden.bias)
        return self.output(self.dropout(hidden.relu()))


@register("flat-mlp", "MLP over a fixed number of word slots")
class FlatMlp(AdamModel):
    Settings = FlatMlpSettings
    emits = (Emits.CLASSES, Emits.FLAGS, Emits.VALUES)
    traits = Traits(order_sensitive=True, length_independent=False)

    def build(self) -> Network:
        return Network(self.embedding(), self.settings, self.task.classes)
