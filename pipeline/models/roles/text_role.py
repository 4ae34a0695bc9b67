"""Sequence-to-sequence: the encoder reads the source, and a decoder writes the target a piece of a word at a time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...randomness import stream
from ...vectors.written_words import Pieces
from ..batching import batches_of_one_length, chunks_of_one_length
from ..decoders.base import Decoder
from ..decoders.search import beam_search
from ..embedding import small_vectors
from ..examples import Examples
from ..heads.next_word import NextWord
from ..sequence.networks import Encoder, State
from ..tensors import Dropout
from .generating_role import WORD_SD, GeneratingRole, ended, started

_OUTPUTS_AT_ONCE = 256
# Targets are batched with others of about their length. Exactly equal lengths would teach when to stop by batch.
_LENGTH_NOISE = 0.2


class TranslationNetwork(nn.Module):
    def __init__(
        self, embedding: nn.Embedding, encoder: Encoder, written: nn.Embedding, decoder: Decoder, settings: Any
    ) -> None:
        super().__init__()
        self.embedding, self.encoder, self.written, self.decoder = embedding, encoder, written, decoder
        self.dropout = Dropout(settings.dropout)
        self.head = NextWord(written.num_embeddings, settings.samples)
        self.longest_target: Tensor
        self.register_buffer("longest_target", torch.zeros(1, dtype=torch.int64))

    def read(self, words: Tensor) -> State:
        """Return what the decoder keeps of sources that are all of one length."""
        vectors, lengths = self.dropout(self.embedding(words)), torch.full((len(words),), words.shape[1])
        states = self.encoder(vectors, lengths)
        return self.decoder.prepare(states, vectors, self.encoder.last(states, lengths.to(states.device)))

    def forward(self, words: Tensor, source: State, state: State) -> tuple[Tensor, Tensor | None, State]:
        return self.decoder(self.dropout(self.written(words)), source, state)

    def next_words(self, words: Tensor, source: State, state: State) -> tuple[Tensor, State]:
        """Read one more word of each output, and return the log-probabilities of the next."""
        features, _, state = self(words[:, None], source, state)
        return self.head.log_probabilities(features[:, 0], self.written), state


class TextRole(GeneratingRole):
    def network(self) -> TranslationNetwork:
        model, settings, dim = self.model, self.settings, self.settings.word_dim
        embedding, encoder = model.embedding(small_vectors(settings, self.task, dim, WORD_SD)), model.encoder(dim)
        table = stream(self.task.seed, "written words").normal(0, WORD_SD, (len(self.task.target_words), dim))
        written = model.embedding(table.astype(np.float32))
        return TranslationNetwork(embedding, encoder, written, model.decoder(dim, encoder.size), settings)

    def batches(self, examples: Examples, epoch: int) -> Iterator[Examples]:
        pieces = Pieces(self.task.target_words)
        targets = Examples.of([pieces.cut(target) for target in examples.labels])
        self.model.network.longest_target.fill_(int(targets.lengths.max()))
        noise = stream(self.task.seed, "target lengths", epoch).lognormal(0, _LENGTH_NOISE, len(targets))
        batches = batches_of_one_length(
            replace(examples, second=targets), self.settings.batch_size, self.task.seed, epoch, targets.lengths * noise
        )
        return self.scheduled(batches, targets, epoch)

    def loss(self, batch: Examples) -> Tensor:
        assert batch.second is not None
        return self.loss_of(self._following(batch, batch.second)[0], batch.second)

    def _following(self, sources: Examples, targets: Examples) -> tuple[Tensor, Tensor | None, State]:
        """Run the decoder along given targets."""
        source = self.model.network.read(self.model.tensor(ended(sources)))
        return self.model.network(self.model.tensor(started(targets)), source, [])

    def predict(self, examples: Examples) -> np.ndarray:
        pieces = Pieces(self.task.target_words)
        return np.array([pieces.join(output) for output in self.write(examples)], object)

    def write(self, examples: Examples) -> list[list[int]]:
        """Return each example's output, as the numbers of its pieces."""
        network, beam, outputs = self.model.network, self.settings.beam, dict[int, list[int]]()
        for chunk in chunks_of_one_length(examples):
            for rows in np.array_split(chunk, -(-len(chunk) * beam // _OUTPUTS_AT_ONCE)):
                words = self.model.tensor(ended(examples.take(rows)))
                # Room for an output longer than any in training, but an end to one that goes round in circles.
                limit = 2 * (int(network.longest_target) + words.shape[1])
                found = beam_search(network.next_words, network.read(words), beam, limit)
                outputs.update(zip(rows.tolist(), found, strict=True))
        return [outputs[row] for row in range(len(examples))]

    @torch.no_grad()
    def attention(self, source: Examples) -> tuple[list[int], np.ndarray | None]:
        """Return one source's output, and the weight that each of its pieces gave each piece of the source.

        Both count their end marker.
        """
        self.model.network.eval()
        (output,) = self.write(source)
        weights = self._following(source, Examples.of([output]))[1]
        return output, None if weights is None else weights[0].cpu().numpy()
