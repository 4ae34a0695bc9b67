"""The head that predicts the next word: a softmax over the vocabulary, tied to the word vectors (Press and Wolf 2017).

Scoring every word would be most of a training step. So training scores only the batch's own words and a sample of
the others, each corrected for its chance of being among them (Bengio and Senécal 2008). Answers use the full softmax.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ...vectors.written_words import PADDING
from ..kernels.linear import linear


class NextWord(nn.Module):
    """Its methods take features (token, dim), and the table of word vectors."""

    def __init__(self, words: int, samples: int | None) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(words))
        self.samples = samples if samples and 2 * samples < words else None

    @torch.no_grad()
    def prepare(self, counts: np.ndarray, is_new: bool) -> None:
        """Take note of how often training has each word. A new head starts by guessing from that alone."""
        self.shares = (counts + 0.5) / (counts + 0.5).sum()
        self.drawn = np.minimum(1, (self.samples or 0) * self.shares**0.5 / (self.shares**0.5).sum())
        if is_new:
            self.bias.copy_(torch.from_numpy(np.log(self.shares * len(counts))))

    def loss(self, features: Tensor, table: nn.Embedding, targets: np.ndarray, random: np.random.Generator) -> Tensor:
        """Return minus the log-probability of the targets, summed."""
        chances = np.ones(len(self.bias))
        if self.samples:
            chances -= (1 - self.drawn) * np.exp(len(targets) * np.log1p(-self.shares))
        chosen = random.random(len(chances)) < (self.drawn if self.samples else 1)
        chosen[targets], chosen[PADDING] = True, False
        arrays = np.flatnonzero(chosen), np.log(chances[chosen], dtype=np.float32), np.cumsum(chosen)[targets] - 1
        words, correction, places = (torch.from_numpy(each).to(features.device, non_blocking=True) for each in arrays)
        logits = linear(features, table(words), self.bias[words] - correction)
        return nn.functional.cross_entropy(logits, places, reduction="sum")

    def log_probabilities(self, features: Tensor, table: nn.Embedding) -> Tensor:
        logits = linear(features, table.weight, self.bias)
        logits[..., PADDING] = -torch.inf
        return logits.log_softmax(-1)
