"""A tag head on a Hugging Face encoder. A word's state is that of its first piece (Devlin et al. 2019).

Its characters may be added to that, which gives an encoder that reads only lower case the capitals back.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ..examples import Examples
from ..heads.characters import Characters
from ..heads.tags import TagSettings, padded_tags, tag_head
from ..task import Task
from ..tensors import Dropout
from .networks import PooledClassifier

_WINDOWS_AT_ONCE = 64


class WordTagger:
    """Takes a classifier's encoder and tokeniser, and puts a head for tags in place of its own."""

    def __init__(self, classifier: PooledClassifier, settings: TagSettings, task: Task) -> None:
        self.classifier = classifier
        self.characters = Characters() if settings.characters else None
        size = classifier.encoder.config.hidden_size + (Characters.size if settings.characters else 0)
        self.head, self.dropout = tag_head(size, settings, task), Dropout(0.1)
        parts = {"tags": self.head, "dropout": self.dropout, "characters": self.characters}
        classifier.network["head"] = nn.ModuleDict({name: part for name, part in parts.items() if part is not None})

    def states(self, batch: Examples) -> tuple[Tensor, Tensor]:
        """Return the words' states, padded, and the sentences' lengths."""
        found, of_words = (
            [window for words in batch.written() for window in self.classifier.windows.of_words(words)],
            [],
        )
        for first in range(0, len(found), _WINDOWS_AT_ONCE):
            windows, starts = zip(*found[first : first + _WINDOWS_AT_ONCE], strict=True)
            of_pieces = self.classifier.encoder(**self.classifier.padded(list(windows))).last_hidden_state
            of_words.append(of_pieces[np.repeat(range(len(starts)), list(map(len, starts))), np.concatenate(starts)])
        lengths = batch.lengths.clip(min=1)
        states = nn.utils.rnn.pad_sequence(list(torch.cat(of_words).split(lengths.tolist())), batch_first=True)
        if self.characters is not None:
            states = torch.cat([states, self.characters(batch)], dim=2)
        return self.dropout(states), torch.from_numpy(lengths)

    def loss(self, batch: Examples) -> Tensor:
        states, lengths = self.states(batch)
        return self.head.loss(states, lengths, torch.from_numpy(padded_tags(batch)).to(states.device)) / len(batch)

    def tags(self, batch: Examples) -> np.ndarray:
        return self.head.predict(*self.states(batch))
