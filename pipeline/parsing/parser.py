"""A span parser (after Stern et al. 2017, without labels): a BiLSTM scores every span, and CKY finds the best tree.

A word is read as itself and as its first and last letters, so that a new word still has a part of speech.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from safetensors.torch import load, save_file
from torch import Tensor, nn

from ..corpora.trees import Tree, bare_leaves, join_in_pairs
from ..models.tensors import Dropout
from ..storage import Json, read_json, read_table, write_json, write_table
from .chart import best_cuts, span_probabilities

# The time grows with the cube of the length, so a longer text is parsed in pieces.
LONGEST_PIECE = 80
_SPANS_PER_BATCH = 40_000
_AFFIXES = 4096
_STOPS = {".", "!", "?", "。", "！", "？"}


class Sizes(NamedTuple):
    word: int = 100
    affix: int = 50
    state: int = 128
    span: int = 128


class Network(nn.Module):
    def __init__(self, words: int, sizes: Sizes) -> None:
        super().__init__()
        self.words, self.affixes = nn.Embedding(words, sizes.word), nn.Embedding(_AFFIXES, sizes.affix)
        for table in (self.words, self.affixes):
            nn.init.normal_(table.weight, std=0.1)
        self.layers = nn.ModuleList(
            nn.LSTM(size, sizes.state, batch_first=True, bidirectional=True)
            for size in (sizes.word + sizes.affix, 2 * sizes.state)
        )
        self.edges = nn.Linear(4 * sizes.state, 2 * sizes.span)
        self.score = nn.Linear(sizes.span, 1)
        self.dropout = Dropout(0.25)

    def forward(self, features: Tensor) -> Tensor:
        """Score every span, mapping (sentence, position, feature) to (sentence, start, end).

        The first and last positions are markers.
        """
        states = torch.cat([self.words(features[..., 0]), self.affixes(features[..., 1:]).sum(2)], dim=2)
        for layer in self.layers:
            states = layer(self.dropout(states))[0]
        states = self.dropout(states)
        opens, closes = self.edges(torch.cat([states[:, :-1], states[:, 1:]], dim=2)).chunk(2, dim=2)
        gaps = opens.shape[1]
        starts, ends = torch.triu_indices(gaps, gaps, 2)
        scores = states.new_zeros(len(states), gaps, gaps)
        spans = (opens.index_select(1, starts) + closes.index_select(1, ends)).relu()
        scores[:, starts, ends] = self.score(spans)[..., 0]
        return scores


@dataclass
class Parser:
    """A span parser: its words, its network and, in `about`, how it was trained and scored.

    Word 0 is any unknown word, and word 1 the marker at each end of a sentence.
    """

    words: list[str]
    sizes: Sizes
    about: Json

    @cached_property
    def network(self) -> Network:
        return Network(len(self.words), self.sizes)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def features(self, leaves: Sequence[str]) -> np.ndarray:
        forms = [self.words[1], *map(plain_leaf, leaves), self.words[1]]
        return np.array([(self.numbers.get(form, 0), *_affixes(form)) for form in forms])

    @torch.no_grad()
    def parse(self, sentences: Sequence[list[str]]) -> list[Tree]:
        """Return, for each sentence, the tree with the most brackets that are expected to be right."""
        self.network.eval()
        pieces = [(row, *bounds) for row, leaves in enumerate(sentences) for bounds in pairwise(_piece_bounds(leaves))]
        trees, tops = list(map(bare_leaves, sentences)), defaultdict(list)
        for batch in batches_of_one_length([end - start for _, start, end in pieces], _SPANS_PER_BATCH):
            chosen = [pieces[number] for number in batch]
            features = np.stack([self.features(sentences[row][start:end]) for row, start, end in chosen])
            for (row, start, end), scores in zip(chosen, self.network(torch.from_numpy(features)).numpy(), strict=True):
                cuts = best_cuts(span_probabilities(scores))
                tops[row].append((start, _grow(trees[row], cuts, start, 0, end - start)))
        for row, tree in enumerate(trees):
            join_in_pairs(tree, (node for _, node in sorted(tops[row])))
        return trees

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file(self.network.state_dict(), folder / "weights.safetensors")
        write_table(folder / "words.arrow", pa.table({"word": self.words}))
        write_json(folder / "parser.json", {"sizes": self.sizes._asdict(), "about": self.about})

    @staticmethod
    def load(folder: Path) -> "Parser":
        saved = read_json(folder / "parser.json")
        parser = Parser(read_table(folder / "words.arrow")["word"].to_pylist(), Sizes(**saved["sizes"]), saved["about"])
        parser.network.load_state_dict(load((folder / "weights.safetensors").read_bytes()))
        return parser


def plain_leaf(leaf: str) -> str:
    return {"(": "-lrb-", ")": "-rrb-"}.get(leaf) or leaf.lower()


@lru_cache(50_000)
def _affixes(word: str) -> tuple[int, ...]:
    shape = f"shape {'-' in word} {any(map(str.isdigit, word))} {word.isalpha()}"
    parts = (shape, f"<{word[:3]}", *(f"{word[-letters:]}>{letters}" for letters in (1, 2, 3, 4)))
    return tuple(zlib.crc32(part.encode()) % _AFFIXES for part in parts)


def batches_of_one_length(lengths: Sequence[int], spans: int, most: int = 256) -> Iterator[list[int]]:
    """Yield batches of indices into `lengths`, each of sentences that are equally long.

    With no padding, a sentence's tree does not depend on its batch.
    """
    by_length = defaultdict(list)
    for number, length in enumerate(lengths):
        by_length[length].append(number)
    for length, numbers in by_length.items():
        size = max(1, min(most, 2 * spans // length**2))
        yield from (numbers[start : start + size] for start in range(0, len(numbers), size))


def _piece_bounds(leaves: list[str]) -> list[int]:
    bounds = [0]
    while len(leaves) - bounds[-1] > LONGEST_PIECE:
        ends = range(bounds[-1] + LONGEST_PIECE, bounds[-1], -1)
        bounds.append(next((end for end in ends if leaves[end - 1] in _STOPS), ends[0]))
    return [*bounds, len(leaves)]


def _grow(tree: Tree, cuts: np.ndarray, offset: int, start: int, end: int) -> int:
    """Add the nodes of a span of the piece that begins at leaf `offset`, and return the top one."""
    if end - start == 1:
        return offset + start
    cut = int(cuts[start, end])
    left, right = _grow(tree, cuts, offset, start, cut), _grow(tree, cuts, offset, cut, end)
    tree.left.append(left)
    tree.right.append(right)
    return len(tree.left) - 1
