"""The small language model of Zaremba et al. 2014: two LSTM layers of 200, SGD and a full softmax, on running text."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.vectors.written_words import END

_SIZE, _STREAMS, _UNROLLED, _EPOCHS_AT_FULL_RATE = 200, 20, 20, 4


def running_text(sentences: Examples) -> Tensor:
    """Return the sentences end to end, cut into parallel streams as (position, stream)."""
    words = np.insert(sentences.flat(), np.cumsum(sentences.lengths), END).astype(np.int64)
    return torch.from_numpy(words[: len(words) // _STREAMS * _STREAMS]).view(_STREAMS, -1).T.contiguous()


class PlainLanguageModel(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.embedding, self.cells, self.output = (
            nn.Embedding(words, _SIZE),
            nn.LSTM(_SIZE, _SIZE, 2),
            nn.Linear(_SIZE, words),
        )
        for weights in self.parameters():
            nn.init.uniform_(weights, -0.1, 0.1)

    def losses(self, text: Tensor) -> Iterator[Tensor]:
        """Yield the summed loss of each stretch of the text. The state is carried from one to the next."""
        state = None
        for start in range(0, len(text) - 1, _UNROLLED):
            stretch = text[start : start + _UNROLLED + 1]
            outputs, (hidden, memory) = self.cells(self.embedding(stretch[:-1]), state)
            state = hidden.detach(), memory.detach()
            yield nn.functional.cross_entropy(
                self.output(outputs).flatten(0, 1), stretch[1:].flatten(), reduction="sum"
            )

    def train_epoch(self, text: Tensor, epoch: int) -> None:
        optimiser = torch.optim.SGD(self.parameters(), 0.5 ** max(0, epoch - _EPOCHS_AT_FULL_RATE))
        for loss in self.losses(text):
            optimiser.zero_grad()
            (loss / _STREAMS).backward()
            nn.utils.clip_grad_norm_(self.parameters(), 5)
            optimiser.step()

    @torch.no_grad()
    def perplexity(self, text: Tensor) -> float:
        return float(np.exp(sum(map(float, self.losses(text))) / text[1:].numel()))
