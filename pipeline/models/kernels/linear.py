"""Linear layers through numpy's BLAS, which on AMD's CPUs is half again as fast as the one that torch brings."""

from typing import Any

import torch
from torch import Tensor, nn

# Below this many multiplications, the detour costs more than it saves.
_WORTH_IT = 4_000_000


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Do as `torch.nn.functional.linear` does."""
    if not x.is_cpu or x.numel() * len(weight) < _WORTH_IT:
        return nn.functional.linear(x, weight, bias)
    return _Product.apply(x.reshape(-1, x.shape[-1]), weight, bias).view(*x.shape[:-1], -1)


class Linear(nn.Linear):
    """It takes the detour only in training, so that a trained network is plain torch."""

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias) if self.training else super().forward(x)


def _times(left: Tensor, right: Tensor) -> Tensor:
    return torch.from_numpy(left.detach().numpy() @ right.detach().numpy())


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        x, weight, bias = inputs
        context.save_for_backward(x, weight)
        return _times(x, weight.T).add_(bias)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (x, weight), errors = context.saved_tensors, outer[0].contiguous()
        return _times(errors, weight), _times(errors.T, x), errors.sum(dim=0)
