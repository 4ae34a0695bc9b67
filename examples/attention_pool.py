"""A plugin: softmax over a weighted mean of the word vectors, with weights that are learnt.

Add `plugins: [examples/attention_pool.py]` to params.yaml, then:

    sentlab verify attention-pool
    sentlab tune --model attention-pool --model vecavg
"""

import torch
from torch import nn

import sentlab


class Settings(sentlab.NeuralSettings):
    rate: float = 0.03
    word_rate: float = 0.03


class Network(nn.Module):
    def __init__(self, embedding: nn.Embedding, classes: int) -> None:
        super().__init__()
        self.embedding = embedding
        self.score = nn.Linear(embedding.embedding_dim, 1)
        self.output = nn.Linear(embedding.embedding_dim, classes)

    def forward(self, words: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        vectors = self.embedding(words)
        padding = torch.arange(words.shape[1], device=words.device) >= lengths.clamp(min=1)[:, None]
        weights = self.score(vectors).masked_fill(padding[..., None], -torch.inf).softmax(dim=1)
        return self.output((weights * vectors).sum(dim=1))


@sentlab.register("attention-pool", "softmax over a learnt weighting of the word vectors")
class AttentionPool(sentlab.NeuralModel):
    Settings = Settings
    traits = sentlab.Traits(order_sensitive=False)

    def build(self) -> Network:
        return Network(self.embedding(), self.task.classes)

    def build_optimisers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adagrad(self.above_embedding(), self.settings.rate), *self.word_optimisers()]
