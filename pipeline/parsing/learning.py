"""Train the parser on a treebank's training trees, by the likelihood of each tree among all of its sentence's."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
import torch

from ..corpora.corpus import DEV, PHRASES_ONLY, POOL, TEST, TRAIN, Corpus
from ..corpora.trees import Tree, balanced_tree, right_branching_tree
from ..messages import SentlabError
from ..models.tensors import seed_torch
from ..portable.text.tokens import treebank_tokens
from ..randomness import stream
from .chart import span_probabilities
from .parser import LONGEST_PIECE, Parser, Sizes, batches_of_one_length, plain_leaf

log = logging.getLogger(__name__)

EPOCHS = 12
_SEED, _RATE, _BATCH = 0, 4e-3, 32
# People leave out full stops, and some corpora all punctuation, so this share of sentences is shown without it.
_UNPUNCTUATED = 0.15

Brackets = set[tuple[int, int]]


def train_parser(treebank: Corpus, sizes: Sizes = Sizes(), epochs: int = EPOCHS) -> Parser:  # noqa: B008
    """Train a parser. It runs for a fixed number of epochs, so dev and test choose nothing."""
    trees = [tree for tree in trees_of(treebank, TRAIN, PHRASES_ONLY, POOL) if len(tree.leaves) <= LONGEST_PIECE]
    if not any(len(tree.leaves) > 2 for tree in trees):
        raise SentlabError(f"{treebank.info.name} has no tree to learn parsing from; set `trees: balanced`")
    counts = Counter(plain_leaf(leaf) for tree in trees for leaf in tree.leaves)
    seed_torch(_SEED, "parser")
    parser = Parser(["", " ", *sorted(word for word in counts if counts[word] > 1)], sizes, {})
    # Rare words are often hidden, so that the parser learns what to do with unknown ones.
    hidden = np.array([0, 0, *(1 / (1 + counts[word]) for word in parser.words[2:])])
    optimiser = torch.optim.AdamW(parser.network.parameters(), betas=(0.9, 0.95), weight_decay=0.05, fused=True)
    for epoch in range(epochs):
        random = stream(_SEED, "parser", epoch)
        cases = [_case(trees[n], random.random() < _UNPUNCTUATED) for n in random.permutation(len(trees))]
        cases = [case for case in cases if len(case[0]) > 2]
        batches = list(batches_of_one_length([len(leaves) for leaves, _ in cases], 10**9, _BATCH))
        for step, number in enumerate(random.permutation(len(batches))):
            progress = (epoch + (step + 1) / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = _RATE * min(progress / 0.03, 1, (1 - progress) / 0.7)
            features = np.stack([parser.features(cases[n][0]) for n in batches[number]])
            features[..., 0] *= random.random(features.shape[:2]) >= hidden[features[..., 0]]
            _step(parser, optimiser, features, [cases[n][1] for n in batches[number]])
        log.info("training a parser on %s's trees, once: %d of %d", treebank.info.name, epoch + 1, epochs)
    scores = {split: _scores(parser, gold) for split in (DEV, TEST) if (gold := list(trees_of(treebank, split)))}
    parser.about = {"trained_on": treebank.info.name, "credit": treebank.info.credit, "bracket_f1": scores}
    return parser


def _step(parser: Parser, optimiser: torch.optim.Optimizer, features: np.ndarray, gold: list[Brackets]) -> None:
    """Make one update. The gradient of a span's score is its probability, less one if it is in the true tree."""
    scores = parser.network(torch.from_numpy(features))
    errors = np.stack([span_probabilities(sentence) for sentence in scores.detach().numpy()])
    for error, brackets in zip(errors, gold, strict=True):
        error[tuple(zip(*brackets, strict=True))] -= 1
    optimiser.zero_grad()
    scores.backward(torch.from_numpy(errors / _BATCH).float())
    torch.nn.utils.clip_grad_norm_(parser.network.parameters(), 5.0)
    optimiser.step()


def _case(tree: Tree, unpunctuated: bool) -> tuple[list[str], Brackets]:
    kept = [not unpunctuated or leaf.isalnum() or bool(treebank_tokens(leaf)) for leaf in tree.leaves]
    place = [0, *accumulate(kept)]
    leaves = [leaf for leaf, keep in zip(tree.leaves, kept, strict=True) if keep]
    return leaves, {(place[start], place[end]) for start, end in tree.spans()}


def trees_of(treebank: Corpus, *splits: str) -> Iterator[Tree]:
    columns = treebank.sentences.select(["leaves", "left", "right", "node_labels"]).take(treebank.rows(*splits))
    return (Tree(*row) for row in zip(*columns.to_pydict().values(), strict=True))


def bracket_f1(found: Sequence[Tree], gold: Sequence[Tree]) -> float:
    """Return unlabelled bracket F1, leaving out single words and whole sentences, which no parser can miss.

    On binary trees it equals precision.
    """
    pairs = [[set(tree.spans()[len(tree.leaves) : -1]) for tree in pair] for pair in zip(found, gold, strict=True)]
    return sum(len(ours & true) for ours, true in pairs) / max(1, sum(len(true) for _, true in pairs))


def _scores(parser: Parser, gold: list[Tree]) -> dict[str, float]:
    leaves = [tree.leaves for tree in gold]
    return {
        "parsed": bracket_f1(parser.parse(leaves), gold),
        "balanced": bracket_f1(list(map(balanced_tree, leaves)), gold),
        "right-branching": bracket_f1(list(map(right_branching_tree, leaves)), gold),
    }
