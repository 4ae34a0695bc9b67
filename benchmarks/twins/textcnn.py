"""TextCNN as it is usually written: padded batches, `Conv1d` and dense Adadelta."""

import numpy as np
import torch
from torch import Tensor, nn

from sentlab.pipeline.models.convolutional.textcnn import TextCnn
from sentlab.pipeline.models.examples import Examples


class PlainTextCnn(nn.Module):
    """TextCNN in plain PyTorch, starting from a copy of `model`'s weights."""

    pad_to_multiple_of = 1

    def __init__(self, model: TextCnn) -> None:
        super().__init__()
        settings, source = model.settings, model.network
        self.norm_cap, self.extra_dims = settings.norm_cap, settings.extra_dims
        self.channels = nn.ModuleList(
            nn.Embedding.from_pretrained(table.weight.detach().clone(), not table.weight.requires_grad, padding_idx=0)
            for table in source.children()
            if isinstance(table, nn.Embedding)
        )
        self.widths = sorted(settings.widths, reverse=True)
        dim = source.filters.shape[1]
        self.convolutions = nn.ModuleList(nn.Conv1d(dim, settings.maps, w, padding=w - 1) for w in self.widths)
        self.output = nn.Linear(source.output.in_features, source.output.out_features)
        self.load_state_dict(as_plain(model, model.weights()))
        trainable = [parameter for parameter in self.parameters() if parameter.requires_grad]
        self.optimiser = torch.optim.Adadelta(trainable, lr=settings.rate, rho=0.95, eps=1e-6)

    def forward(self, words: Tensor, lengths: Tensor, dropout: Tensor | float = 1.0) -> Tensor:
        x, *others = (channel(words) for channel in self.channels)
        extra = others.pop() if self.extra_dims else None
        x = sum(others, x)
        x = (x if extra is None else torch.cat([x, extra], dim=2)).transpose(1, 2)
        pooled = []
        for width, convolution in zip(self.widths, self.convolutions, strict=True):
            features = convolution(x).relu()
            past_the_end = torch.arange(features.shape[2]) >= (lengths[:, None] + width - 1).clamp(min=1)
            pooled.append(features.masked_fill(past_the_end[:, None], 0).max(dim=2).values)
        return self.output(torch.cat(pooled, dim=1) * dropout)

    def padded(self, batch: Examples) -> Tensor:
        words = torch.from_numpy(batch.padded())
        return nn.functional.pad(words, (0, -words.shape[1] % self.pad_to_multiple_of))

    def step(self, batch: Examples, dropout: np.ndarray) -> float:
        self.optimiser.zero_grad()
        logits = self(self.padded(batch), torch.from_numpy(batch.lengths), torch.from_numpy(dropout))
        loss = nn.functional.cross_entropy(logits, torch.from_numpy(batch.labels))
        loss.backward()
        self.optimiser.step()
        self.output.weight.data.renorm_(2, 0, self.norm_cap)
        return loss.item()

    @torch.no_grad()
    def predict(self, batch: Examples) -> np.ndarray:
        return self(self.padded(batch), torch.from_numpy(batch.lengths)).softmax(1).numpy()


def as_plain(model: TextCnn, arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
    """Rearrange `model`'s weights, or anything of their shapes, into the twin's names and shapes."""
    layout, maps = model.network.layout, model.settings.maps
    tables = [name for name in arrays if name.endswith(".weight") and name != "output.weight"]
    plain = {f"channels.{index}.weight": arrays[name] for index, name in enumerate(tables)}
    plain |= {name: arrays[name] for name in ("output.weight", "output.bias")}
    for index, first in enumerate(range(0, len(layout.widths), maps)):
        rows = layout.first_row[: layout.widths[first]] + first + np.arange(maps)[:, None]
        plain[f"convolutions.{index}.weight"] = arrays["filters"][rows].transpose(0, 2, 1)
        plain[f"convolutions.{index}.bias"] = arrays["bias"][first : first + maps]
    return {name: torch.tensor(array) for name, array in plain.items()}
