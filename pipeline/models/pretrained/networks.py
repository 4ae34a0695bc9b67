"""The two classifiers that can be put on a Hugging Face encoder. Each reads texts as word pieces, and gives logits."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from ...portable.text.windows import Window, Windows
from ...storage import Json
from ..heads.whole_text import LinearProblem, WholeTextHead
from ..tensors import Dropout

Text = list[Window]


class PairWindow(list[int]):
    """The pieces of two texts that are read together. `types` says which text each is from."""

    def __init__(self, pieces: list[int], types: list[int]) -> None:
        super().__init__(pieces)
        self.types = types


# These two bound the memory.
_PIECES_AT_ONCE = 2048
_WINDOWS_IN_TRAINING = 4


class TunedNetwork:
    """`network` holds all the weights; `description` all else that is needed to build it again."""

    network: Any

    def __init__(self, network: Any, description: Json, max_pieces: int) -> None:
        self.network, self.description, self.max_pieces = network, description, max_pieces
        self.tokeniser = Tokenizer.from_str(description["tokeniser"])
        self.tokeniser.no_padding()
        self.tokeniser.no_truncation()

    @property
    def encoder(self) -> Any:
        return self.network.base_model

    @abstractmethod
    def read(self, texts: list[str]) -> list[Text]: ...

    @abstractmethod
    def logits(self, texts: list[Text]) -> Tensor: ...

    def read_pairs(self, pairs: list[tuple[str, str]]) -> list[Text]:
        """Put each pair into one window. If it does not fit, the longer text is cut first."""
        self.tokeniser.enable_truncation(self.max_pieces)
        found = self.tokeniser.encode_batch(pairs)
        self.tokeniser.no_truncation()
        return [[PairWindow(pair.ids or [self.description["padding"]], pair.type_ids or [0])] for pair in found]

    def count_cut(self, texts: Sequence[str | tuple[str, str]]) -> int:
        """Count the texts or pairs that are longer than a window."""
        self.tokeniser.no_truncation()
        return sum(len(found) > self.max_pieces for found in self.tokeniser.encode_batch(list(texts)))

    def parts(self, texts: list[Text], dropout: float) -> Iterator[tuple[slice, list[Text]]]:
        """Split a training batch into the parts whose gradients are computed together."""
        yield slice(None), texts

    def freeze_below(self, tuned_share: float) -> None:
        """Freeze all that lies under this share of the layers, so that no gradient has to pass through it."""
        depth = getattr(self.encoder.config, "num_hidden_layers", 0)
        stacks = [part for part in self.encoder.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
        if frozen := int(depth * (1 - tuned_share)):
            for stack in stacks:
                stack[:frozen].requires_grad_(False)
            for name, part in self.encoder.named_modules():
                if name == "embeddings" or isinstance(part, nn.Embedding):
                    part.requires_grad_(False)

    def padded(self, windows: list[Window]) -> dict[str, Tensor]:
        lengths = np.array([len(window) for window in windows])
        real = np.arange(lengths.max()) < lengths[:, None]
        pieces = np.full(real.shape, self.description["padding"])
        pieces[real] = np.concatenate(windows)
        inputs = {"input_ids": pieces, "attention_mask": real}
        types = [window.types for window in windows if isinstance(window, PairWindow)]
        if types and getattr(self.encoder.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = np.zeros_like(pieces)
            inputs["token_type_ids"][real] = np.concatenate(types)
        return {name: torch.from_numpy(array).long().to(self.encoder.device) for name, array in inputs.items()}


class StockClassifier(TunedNetwork):
    """The architecture's own head for sequence classification, which reads only a text's first window."""

    def read(self, texts: list[str]) -> list[Text]:
        self.tokeniser.enable_truncation(self.max_pieces)
        return [[text.ids or [self.description["padding"]]] for text in self.tokeniser.encode_batch(texts)]

    def logits(self, texts: list[Text]) -> Tensor:
        return self.network(**self.padded([text[0] for text in texts])).logits

    def renew_head(self) -> None:
        inside = set(self.encoder.modules())
        for module in self.network.modules():
            if isinstance(module, nn.Linear) and module not in inside:
                nn.init.normal_(module.weight, std=0.02)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)


class PooledClassifier(TunedNetwork):
    """A linear head on a text's vector: the mean of its windows' pooled states, scaled to length 1."""

    def __init__(self, encoder: Any, description: Json, max_pieces: int, classes: int) -> None:
        for parent in list(encoder.modules()):
            for name, child in parent.named_children():
                if type(child) is nn.Dropout:
                    setattr(parent, name, Dropout(child.p))
        self.head = nn.Linear(encoder.config.hidden_size, classes)
        super().__init__(nn.ModuleDict({"encoder": encoder, "head": self.head}), description, max_pieces)
        self.windows = Windows(self.tokeniser, max_pieces, description["padding"])

    @property
    def encoder(self) -> Any:
        return self.network["encoder"]

    def read(self, texts: list[str]) -> list[Text]:
        return self.windows.of_texts(texts)

    def parts(self, texts: list[Text], dropout: float) -> Iterator[tuple[slice, list[Text]]]:
        texts = [[self._thinned(window, dropout) for window in _some(text, _WINDOWS_IN_TRAINING)] for text in texts]
        size = max(1, _PIECES_AT_ONCE // max(len(text) * len(text[0]) for text in texts))
        for start in range(0, len(texts), size):
            yield slice(start, start + size), texts[start : start + size]

    def _thinned(self, window: Window, dropout: float) -> Window:
        if isinstance(window, PairWindow):
            return window  # one missing word may change what holds between the two
        opening, closing = self.windows.opening, self.windows.closing
        own = window[len(opening) : len(window) - len(closing)]
        return [*opening, *_some(own, max(1, round(len(own) * (1 - dropout)))), *closing]

    def logits(self, texts: list[Text]) -> Tensor:
        return self.head(self.vectors(texts))

    def vectors(self, texts: list[Text]) -> Tensor:
        windows = [window for text in texts for window in text]
        order, pooled, done = np.argsort([-len(window) for window in windows], kind="stable"), [], 0
        while done < len(order):
            rows = order[done : done + max(1, _PIECES_AT_ONCE // len(windows[order[done]]))]
            pooled.append(self._pooled([windows[row] for row in rows]))
            done += len(rows)
        by_text = torch.cat(pooled)[np.argsort(order)].split([len(text) for text in texts])
        return nn.functional.normalize(torch.stack([vectors.mean(0) for vectors in by_text]))

    def _pooled(self, windows: list[Window]) -> Tensor:
        inputs = self.padded(windows)
        return self.pool(self.encoder(**inputs).last_hidden_state, inputs["attention_mask"])

    def pool(self, states: Tensor, real: Tensor) -> Tensor:
        match self.description["pooling"]:
            case "cls":
                return states[:, 0]
            case "lasttoken":
                return states[torch.arange(states.shape[0]), real.sum(1) - 1]
            case "max":
                return states.masked_fill(real[..., None] == 0, -torch.inf).amax(1)
        return (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)

    @torch.no_grad()
    def fit_head(self, chunks: Iterable[list[Text]], targets: np.ndarray, c: float, head: WholeTextHead) -> None:
        """Set the last layer to the regression of the targets on the texts' vectors."""
        self.network.eval()
        vectors = np.concatenate([self.vectors(chunk).cpu().numpy() for chunk in chunks])
        fits = partial(_regression, vectors, c, self.head.out_features), partial(_log_odds, vectors, c)
        weight, bias = head.fit_linear(LinearProblem(vectors, targets, None, *fits))
        self.head.load_state_dict({"weight": torch.from_numpy(weight), "bias": torch.from_numpy(bias)})


def _regression(vectors: np.ndarray, c: float, classes: int, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import LogisticRegression

    weight, bias = np.zeros((classes, vectors.shape[1])), np.full(classes, -10.0)
    present = np.unique(labels)
    bias[present] = 0
    if len(present) > 1:
        fitted = LogisticRegression(C=c, max_iter=1000).fit(vectors, labels)
        # For two classes it gives one row, which is their difference.
        share = np.array([-0.5, 0.5]) if len(present) == 2 else np.ones(len(present))
        weight[present], bias[present] = share[:, None] * fitted.coef_, share * fitted.intercept_
    return weight, bias


def _log_odds(vectors: np.ndarray, c: float, holds: np.ndarray) -> tuple[np.ndarray, float]:
    weight, bias = _regression(vectors, c, 2, holds)
    return weight[1] - weight[0], bias[1] - bias[0]


def _some(items: list, most: int) -> list:
    """Return a random choice of the items, in their order."""
    return [items[place] for place in sorted(torch.randperm(len(items))[:most].tolist())]
