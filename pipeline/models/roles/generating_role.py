"""What the roles that predict words share.

A batch holds texts of one length, so an encoder reads no padding. The rates rise from zero over the first few steps,
and fall to zero by the last epoch.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from ...randomness import stream
from ...vectors.written_words import END
from ..examples import Examples
from .base import Role

WORD_SD = 0.05
_WARM_UP = 0.04
# With a row's loss divided by this, the cap on gradients stops only the unusual ones.
_LOSS_DIVISOR = 4
_STEPS_BETWEEN_DECAYS = 16


class GeneratingRole(Role):
    """Its network has a `head`, and `written`: the table of the words that it predicts."""

    def _tables(self) -> list[nn.Embedding]:
        network = self.model.network
        return list(dict.fromkeys([network.embedding, network.written]))

    def optimisers(self) -> list[torch.optim.Optimizer]:
        tables, settings = self._tables(), self.settings
        others = [each for each in self.model.network.parameters() if all(each is not of.weight for of in tables)]
        of_words = (each for table in tables for each in self.model.table_optimisers(table, settings.word_rate, 1e-3))
        return [self.model.adam(others, settings.weight_decay), *of_words]

    def scheduled(self, batches: list[Examples], written: Examples, epoch: int) -> Iterator[Examples]:
        """Yield an epoch's batches, with the rates set for each. `written` has every word that is to be predicted."""
        network, settings, (adam, *of_words) = self.model.network, self.settings, self.model.optimisers
        counts = np.bincount(written.flat(), minlength=network.written.num_embeddings)
        counts[END] = len(written)
        network.head.prepare(counts, is_new=epoch == 1)
        network.random = stream(self.task.seed, "sampled words", epoch)
        for number, batch in enumerate(batches):
            done = (epoch - 1 + (number + 0.5) / len(batches)) / settings.epochs
            share = max(0, min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)))
            adam.param_groups[0]["lr"] = settings.rate * share
            for optimiser in of_words:
                optimiser.param_groups[0]["lr"] = settings.word_rate * share**0.5
                # Shrinking every word at every step would undo the saving of the sampled softmax.
                if number % _STEPS_BETWEEN_DECAYS == 0:
                    kept = (1 - settings.rate * share * settings.weight_decay) ** _STEPS_BETWEEN_DECAYS
                    optimiser.param_groups[0]["params"][0].detach().mul_(kept)
            yield batch

    def loss_of(self, features: Tensor, written: Examples) -> Tensor:
        """Return the loss of features (row, position, dim), each of which predicts the word at its position."""
        network, targets = self.model.network, ended(written)
        real = np.flatnonzero(np.arange(targets.shape[1]) <= written.lengths[:, None])
        features = features.flatten(0, 1)
        if len(real) < len(features):
            features = features.index_select(0, self.model.tensor(real))
        total = network.head.loss(features, network.written, targets.ravel()[real], network.random)
        return total / (self.settings.batch_size * _LOSS_DIVISOR)

    def loss_scale(self, batch: Examples) -> float:
        return self.settings.batch_size * _LOSS_DIVISOR / len(batch)


def started(texts: Examples) -> np.ndarray:
    """Return the padded words, after the marker that stands before a text."""
    return np.column_stack([np.full(len(texts), END), texts.padded()[:, : texts.lengths.max()]])


def ended(texts: Examples) -> np.ndarray:
    """Return the padded words, each text with its end marker."""
    words = np.pad(started(texts)[:, 1:], ((0, 0), (0, 1)))
    words[np.arange(len(texts)), texts.lengths] = END
    return words
