"""A Transformer's block, and the two ways of telling it where a word stands."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from ..kernels.linear import Linear
from ..tensors import Dropout
from .networks import State


@lru_cache(maxsize=256)
def _waves(first: int, count: int, size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the sines and the cosines that encode `count` positions, each as (position, size / 2)."""
    with torch.inference_mode(False):
        frequencies = 10_000 ** -(torch.arange(size // 2, device=device) / (size // 2))
        angles = torch.arange(first, first + count, device=device)[:, None] * frequencies
        return angles.sin(), angles.cos()


def with_sinusoids(x: Tensor, first: int = 0) -> Tensor:
    return x + torch.cat(_waves(first, x.shape[-2], x.shape[-1], x.device), dim=1)


def rotate(x: Tensor, first: int = 0) -> Tensor:
    """Turn each pair of entries by its position's angle. The last two axes of x are (position, size)."""
    (sin, cos), (left, right) = _waves(first, x.shape[-2], x.shape[-1], x.device), x.chunk(2, dim=-1)
    return torch.cat([left * cos - right * sin, left * sin + right * cos], dim=-1)


class Block(nn.Module):
    def __init__(self, settings: Any, causal: bool) -> None:
        super().__init__()
        size, self.settings, self.causal = settings.hidden, settings, causal
        self.attend = nn.Sequential(nn.LayerNorm(size), Linear(size, 3 * size))
        self.merge = Linear(size, size)
        self.feed = nn.Sequential(nn.LayerNorm(size), Linear(size, 2 * size), nn.GELU(), Linear(2 * size, size))
        self.dropout = Dropout(settings.inner_dropout)

    def mix(self, x: Tensor, real: Tensor | None, cache: State) -> tuple[Tensor, State]:
        """Let the positions attend to each other. Return them, and the cache of keys and values with theirs added.

        With a cache, x is the one position that comes after it.
        """
        queries, keys, values = self.attend(x).unflatten(2, (3, self.settings.heads, -1)).permute(2, 0, 3, 1, 4)
        if self.settings.positions == "rotary":
            queries, keys = (rotate(each, positions_in(cache)) for each in (queries, keys))
        if cache:
            keys, values = torch.cat([cache[0], keys], dim=2), torch.cat([cache[1], values], dim=2)
        # Padding comes last, so a causal mask already hides it.
        mask = None if self.causal or real is None else real[:, None, None]
        mixed = nn.functional.scaled_dot_product_attention(
            queries, keys, values, mask, is_causal=self.causal and not cache
        )
        return x + self.dropout(self.merge(mixed.transpose(1, 2).flatten(2))), [keys, values]

    def forward(self, x: Tensor) -> Tensor:
        """Change each position by itself."""
        return x + self.dropout(self.feed(x))


def positions_in(cache: State) -> int:
    return cache[0].shape[2] if cache else 0
