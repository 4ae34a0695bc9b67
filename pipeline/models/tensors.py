"""Small torch operations that the models and the parser share."""

import numpy as np
import torch
from torch import Tensor, nn

from ..randomness import stream


class Dropout(nn.Dropout):
    """Dropout from uniform draws, which a CPU makes several times faster than torch's Bernoulli ones."""

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.rand_like(x).ge_(self.p).div_(1 - self.p) if self.training and self.p else x


def seed_torch(seed: int, purpose: str, *indices: int) -> None:
    number = int(stream(seed, purpose, *indices).integers(2**63))
    # torch.manual_seed would also leave this seed waiting for a GPU that the caller has yet to start.
    torch.default_generator.manual_seed(number)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed_all(number)


def real_positions(lengths: Tensor, width: int) -> Tensor:
    """Return a (batch, width) mask that is false on padding."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def shared(parameter: Tensor) -> np.ndarray:
    """Return a CPU parameter's own memory, for a compiled kernel to update in place."""
    return parameter.detach().numpy()
