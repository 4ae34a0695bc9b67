"""A language model: the encoder's state after each word predicts the next. Each sentence starts afresh."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...forms.predictions import ragged
from ...messages import SentlabError
from ..batching import batches_of_one_length, chunks_of_one_length
from ..embedding import small_vectors
from ..examples import Examples
from ..heads.next_word import NextWord
from ..kernels.linear import Linear
from ..sequence.networks import Encoder
from ..streams import Stream
from ..tensors import Dropout
from .base import EncoderStream
from .generating_role import WORD_SD, GeneratingRole, ended, started

_SCORES_AT_ONCE = 2_000_000


class LanguageNetwork(nn.Module):
    def __init__(self, embedding: nn.Embedding, encoder: Encoder, settings: Any) -> None:
        super().__init__()
        self.embedding, self.encoder = embedding, encoder
        self.dropout = Dropout(settings.dropout)
        self.features = nn.Sequential(
            nn.LayerNorm(encoder.size), Dropout(settings.dropout), Linear(encoder.size, embedding.embedding_dim)
        )
        self.head = NextWord(embedding.num_embeddings, settings.samples)

    @property
    def written(self) -> nn.Embedding:
        return self.embedding

    def forward(self, words: Tensor) -> Tensor:
        lengths = torch.full((len(words),), words.shape[1])
        return self.features(self.encoder(self.dropout(self.embedding(words)), lengths))


class NextTokenRole(GeneratingRole):
    def network(self) -> LanguageNetwork:
        settings = self.settings
        embedding = self.model.embedding(small_vectors(settings, self.task, settings.word_dim, WORD_SD))
        encoder = self.model.encoder(settings.word_dim)
        _require_causal(encoder, settings.word_dim)
        return LanguageNetwork(embedding, encoder, settings)

    def batches(self, examples: Examples, epoch: int) -> Iterator[Examples]:
        batches = batches_of_one_length(examples, self.settings.batch_size, self.task.seed, epoch)
        return self.scheduled(batches, examples, epoch)

    def loss(self, batch: Examples) -> Tensor:
        return self.loss_of(self.model.network(self.model.tensor(started(batch))), batch)

    def predict(self, examples: Examples) -> np.ndarray:
        network, found = self.model.network, np.empty(len(examples), object)
        step = 1 + _SCORES_AT_ONCE // len(self.task.words)
        for rows in chunks_of_one_length(examples):
            chunk = examples.take(rows)
            features = network(self.model.tensor(started(chunk))).flatten(0, 1)
            targets = self.model.tensor(ended(chunk)).view(-1, 1)
            scores = [
                network.head.log_probabilities(part, network.written).gather(1, words)[:, 0]
                for part, words in zip(features.split(step), targets.split(step), strict=True)
            ]
            found[rows] = ragged(torch.cat(scores).cpu().numpy(), chunk.lengths + 1)
        return found

    def stream(self) -> Stream:
        return _NextWords(self)


@torch.no_grad()
def _require_causal(encoder: Encoder, dim: int) -> None:
    """Test the encoder, whatever its model declares: one that looked ahead would get a fine and false perplexity."""
    first = torch.randn(1, 12, dim)
    second = torch.cat([first[:, :7], torch.randn(1, 5, dim)], dim=1)
    one, other = (encoder.eval()(vectors, torch.tensor([12]))[:, :7] for vectors in (first, second))
    if not torch.allclose(one, other, atol=1e-4):
        raise SentlabError(
            "this encoder's states depend on later words, so it would read the very word that it is to predict; "
            "a language model needs one that reads left to right, or that masks what comes later"
        )


class _NextWords(EncoderStream):
    @torch.no_grad()
    def push(self, word: int, spelling: str) -> np.ndarray:
        features = self.network.features(self.read(self.role.vectors([word]))[:, 0])
        return self.network.head.log_probabilities(features, self.network.written)[0].cpu().numpy()
