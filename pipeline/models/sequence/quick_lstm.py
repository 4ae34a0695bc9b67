"""Tag with a one-layer LSTM on a CPU.

More than half of its arithmetic depends only on the word, so that part is done once for each distinct word.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ..batching import chunks_of_one_length
from ..examples import Examples
from ..heads.tags import tag_in_chunks
from ..kernels import lstm_kernels
from .networks import TagNetwork

_WORDS_AT_ONCE, _SPELT_AT_ONCE = 50_000, 512


@torch.no_grad()
def tag_quickly(network: TagNetwork, cells: nn.LSTM, examples: Examples) -> np.ndarray:
    tags, rows = np.empty(len(examples), object), np.flatnonzero(examples.lengths)
    tags.fill(np.zeros(0, np.int64))
    if len(rows):
        parts = examples.take(rows).chunks(_WORDS_AT_ONCE)
        tags[rows] = np.concatenate([_tags(network, cells, part) for part in parts])
    return tags


def _tags(network: TagNetwork, cells: nn.LSTM, examples: Examples) -> np.ndarray:
    vectors, places = _distinct_vectors(network, examples)
    directions = []
    for suffix in ("l0", "l0_reverse")[: 1 + cells.bidirectional]:
        from_input, from_state, *biases = (
            cells.get_parameter(f"{name}_{suffix}").detach()
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        from_words = nn.functional.linear(vectors, from_input, biases[0] + biases[1]).view(-1, cells.hidden_size)
        directions.append((from_words.numpy(), lstm_kernels.in_strips(from_state.numpy())))

    def tag(chunk: Examples) -> np.ndarray:
        states = [
            torch.from_numpy(lstm_kernels.read(from_words, chunk.padded(), strips, number == 1)).transpose(0, 1)
            for number, (from_words, strips) in enumerate(directions)
        ]
        return network.head.predict(torch.cat(states, dim=2), torch.from_numpy(chunk.lengths))

    ends = np.cumsum(examples.lengths)
    renumbered = Examples(places, ends - examples.lengths, ends, examples.labels)
    return tag_in_chunks(renumbered, chunks_of_one_length(renumbered), tag)


def _distinct_vectors(network: TagNetwork, examples: Examples) -> tuple[Tensor, np.ndarray]:
    """Return the LSTM's input for each distinct word, and which of those each word of the examples is."""
    assert examples.spellings is not None
    count = network.embedding.num_embeddings
    distinct, places = np.unique(
        examples.spelt().flat().astype(np.int64) * count + examples.flat(), return_inverse=True
    )
    spelt, words = np.divmod(distinct, count)
    vectors = network.embedding(torch.from_numpy(words))
    if network.characters is None:
        return vectors, places
    codes, shapes = (torch.from_numpy(part[spelt]).split(_SPELT_AT_ONCE) for part in examples.spellings.letters)
    return torch.cat([vectors, torch.cat(list(map(network.characters.read, codes, shapes)))], dim=1), places
