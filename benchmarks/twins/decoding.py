"""Decoding with no cache: for each word, the decoder reads the source's states and all that it has written again."""

from typing import Any

import torch
from torch import Tensor, nn

from sentlab.pipeline.models.sequence.networks import State


class Recomputing(nn.Module):
    """Takes the place of a trained `TranslationNetwork`. The encoder still runs only once."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network, self.longest_target = network, network.longest_target

    def read(self, words: Tensor) -> State:
        vectors, lengths = self.network.embedding(words), torch.full((len(words),), words.shape[1])
        states = self.network.encoder(vectors, lengths)
        return [states, vectors, self.network.encoder.last(states, lengths)]

    def next_words(self, words: Tensor, source: State, state: State) -> tuple[Tensor, State]:
        network, so_far = self.network, torch.cat([*state, words[:, None]], dim=1)
        features = network(so_far, network.decoder.prepare(*source), [])[0]
        return network.head.log_probabilities(features[:, -1], network.written), [so_far]
