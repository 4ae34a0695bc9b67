"""The BiLSTM-CRF on padded batches, with every word's characters read where it stands and the CRF in torch."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from sentlab.pipeline.forms.predictions import ragged
from sentlab.pipeline.models.examples import Examples
from sentlab.pipeline.models.heads.tags import PACE_OF_MOVES, crf_loss, padded_tags
from sentlab.pipeline.models.sequence.base import GRADIENT_CAP
from sentlab.pipeline.portable.text.letters import CODES


class PlainTagger(nn.Module):
    """The BiLSTM-CRF in plain PyTorch, starting from a copy of `model`'s weights."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        network, self.settings = model.network, model.settings
        self.words = nn.Embedding(len(model.task.words), self.settings.word_dim, padding_idx=0, sparse=True)
        self.letters = nn.Embedding(CODES, network.characters.table.embedding_dim, padding_idx=0)
        filters = network.characters.filters
        width = filters.in_features // self.letters.embedding_dim
        self.filters = nn.Conv1d(self.letters.embedding_dim, filters.out_features, width)
        self.cells = nn.LSTM(
            network.encoder.cells.input_size, self.settings.hidden, batch_first=True, bidirectional=True
        )
        self.output = nn.Linear(2 * self.settings.hidden, model.task.classes)
        self.moves = nn.Parameter(network.head.moves.detach().clone())
        self.dropout = nn.Dropout(self.settings.dropout)
        self.words.load_state_dict(network.embedding.state_dict())
        self.letters.load_state_dict(network.characters.table.state_dict())
        self.filters.load_state_dict({"weight": filters.weight.unflatten(1, (width, -1)).mT, "bias": filters.bias})
        self.cells.load_state_dict(network.encoder.cells.state_dict())
        self.output.load_state_dict(network.head.output.state_dict())
        self.rest = [weights for weights in self.parameters() if weights is not self.words.weight]
        self.optimisers = [
            torch.optim.Adam(self.rest, self.settings.rate),
            torch.optim.Adagrad([self.words.weight], self.settings.word_rate),
        ]

    def scores(self, batch: Examples) -> tuple[Tensor, Tensor]:
        """Return each position's score for each tag, and which positions are words."""
        assert batch.spellings is not None
        words, lengths = torch.tensor(batch.padded()), torch.tensor(batch.lengths)
        codes, shapes = (torch.tensor(part[batch.spelt().padded()]) for part in batch.spellings.letters)
        found = self.filters(self.letters(codes.flatten(0, 1)).mT).max(dim=2).values.tanh()
        vectors = self.dropout(torch.cat([self.words(words), found.unflatten(0, words.shape), shapes], dim=2))
        packed = pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False)
        states = pad_packed_sequence(self.cells(packed)[0], batch_first=True)[0]
        return self.output(self.dropout(states)), torch.arange(words.shape[1]) < lengths[:, None]

    def step(self, batch: Examples) -> float:
        self.train().zero_grad()
        scores, real = self.scores(batch)
        loss = crf_loss(scores, PACE_OF_MOVES * self.moves, real, torch.tensor(padded_tags(batch)))
        (loss / self.settings.batch_size).backward()
        nn.utils.clip_grad_norm_(self.rest, GRADIENT_CAP)
        with torch.sparse.check_sparse_tensor_invariants(False):
            for optimiser in self.optimisers:
                optimiser.step()
        return loss.item() / len(batch)

    @torch.no_grad()
    def predict(self, batch: Examples) -> np.ndarray:
        scores, real = self.eval().scores(batch)
        moves, edge = PACE_OF_MOVES * self.moves, scores.shape[2]
        best, stay, steps = moves[edge, :edge] + scores[:, 0], torch.arange(edge), []
        for position in range(1, scores.shape[1]):
            further, before = (best[:, :, None] + moves[:edge, :edge]).max(dim=1)
            best = torch.where(real[:, position, None], further + scores[:, position], best)
            steps.append(torch.where(real[:, position, None], before, stay))
        path = [(best + moves[:edge, edge]).argmax(dim=1, keepdim=True)]
        for before in reversed(steps):
            path.append(before.gather(1, path[-1]))
        return ragged(torch.cat(path[::-1], dim=1)[real].numpy(), batch.lengths)
