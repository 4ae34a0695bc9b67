"""A tag for each word.

Its batches hold sentences of one length, its rare words are often read as unknown, and its rate falls to zero by the
last epoch.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...randomness import stream
from ..batching import batches_of_one_length, chunks_of_one_length
from ..embedding import small_vectors
from ..examples import Examples, Spellings
from ..heads.characters import Characters
from ..heads.tags import padded_tags, tag_in_chunks
from ..sequence.networks import TagNetwork
from ..streams import Stream
from .base import EncoderStream, Role

_WORD_SD = 0.1


class TagRole(Role):
    def network(self) -> TagNetwork:
        settings, task = self.settings, self.task
        embedding = self.model.embedding(small_vectors(settings, task, settings.word_dim, _WORD_SD))
        dim = settings.word_dim + (Characters.size if settings.characters else 0)
        return TagNetwork(embedding, self.model.encoder(dim), settings, task)

    def batches(self, examples: Examples, epoch: int) -> Iterator[Examples]:
        settings, examples = self.settings, examples.take(np.flatnonzero(examples.lengths))
        counts = np.bincount(examples.flat(), minlength=len(self.task.words))[examples.words]
        draws = stream(self.task.seed, "word dropout", epoch).random(len(counts))
        examples = replace(examples, words=examples.words * (draws * (counts + settings.word_dropout) < counts))
        batches = batches_of_one_length(examples, settings.batch_size, self.task.seed, epoch)
        for number, batch in enumerate(batches):
            left = max(0, 1 - (epoch - 1 + number / len(batches)) / settings.epochs)
            self.model.optimisers[0].param_groups[0]["lr"] = settings.rate * left
            yield batch

    def loss(self, batch: Examples) -> Tensor:
        network, (words, lengths) = self.model.network, self.model.inputs(batch)
        total = network.head.loss(network(words, lengths, batch), lengths, self.model.tensor(padded_tags(batch)))
        # Not by this batch's own size, or a sentence of a rare length would count for more than the others.
        return total / self.settings.batch_size

    def loss_scale(self, batch: Examples) -> float:
        return self.settings.batch_size / len(batch)

    def predict(self, examples: Examples) -> np.ndarray:
        return tag_in_chunks(examples, chunks_of_one_length(examples), self._tags)

    def _tags(self, batch: Examples) -> np.ndarray:
        network, (words, lengths) = self.model.network, self.model.inputs(batch)
        return network.head.predict(network(words, lengths, batch), lengths)

    def vectors(self, words: list[int], spellings: list[str] | None = None) -> Tensor:
        spelt = Spellings.of([spellings or [self.task.words[word] for word in words]])
        sentence = replace(Examples.of([words]), spellings=spelt)
        return self.model.network.vectors(self.model.inputs(sentence)[0], sentence)

    def stream(self) -> Stream:
        return _Tagging(self)


class _Tagging(EncoderStream):
    role: TagRole

    @torch.no_grad()
    def push(self, word: int, spelling: str) -> int:
        return self.network.head.predict(self.read(self.role.vectors([word], [spelling])), torch.tensor([1]))[0, 0]
