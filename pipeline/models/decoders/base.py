"""What every decoder provides, and attention."""

from torch import Tensor, nn

from ..sequence.networks import State


class Decoder(nn.Module):
    """The half of a sequence-to-sequence model that writes.

    It maps the vectors of the words written so far to features that predict the next. Sources hold no padding.
    """

    def prepare(self, states: Tensor, vectors: Tensor, summary: Tensor) -> State:
        """Return all that it needs of the source, from the encoder's states, its inputs and its last state."""
        raise NotImplementedError

    def forward(self, vectors: Tensor, source: State, state: State) -> tuple[Tensor, Tensor | None, State]:
        """Return the features (batch, position, dim), the attention to the source if any, and the state to go on from.

        With an empty state it reads any number of positions. With the state that it returned, it reads one more.
        """
        raise NotImplementedError


def attend(queries: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Return a weighted mean of the values for each query, and the weights: softmax(query . key / sqrt(size))."""
    weights = (queries @ keys.transpose(-1, -2) * queries.shape[-1] ** -0.5).softmax(-1)
    return weights @ values, weights
