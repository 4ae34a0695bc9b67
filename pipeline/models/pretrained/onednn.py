"""Linear layers through oneDNN, which on AMD's CPUs is twice as fast as the library that torch would use."""

import torch
from torch import Tensor, nn


class OneDnnLinear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        if torch.jit.is_tracing():  # for ONNX, which has only the plain kind
            return super().forward(x)
        return nn.functional.linear(x.to_mkldnn(), self.weight, self.bias).to_dense()


def use_onednn(network: nn.Module) -> None:
    for layer in network.modules() if torch.backends.mkldnn.is_available() else ():
        if type(layer) is nn.Linear:
            layer.__class__ = OneDnnLinear
