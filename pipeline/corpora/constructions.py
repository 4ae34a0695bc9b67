"""Negation and "X but Y", found in a sentiment treebank's trees by the rules in docs/guide/report.md."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .corpus import UNLABELLED
from .trees import Tree, read_tree

NEUTRAL = 2

_COPULAS = {"is", "'s", "was", "are", "'re", "were", "be", "been", "seems", "feels"}
# A phrase that already holds one of these would not simply flip when negated.
_TURNING_WORDS = {"not", "n't", "no", "never", "hardly", "neither", "nor", "nothing", "none", "but", "yet", "though"}
_LONGEST_PREDICATE = 12


class NegationPair(NamedTuple):
    row: int
    positive: bool
    plain: Tree
    negated: Tree


def negation_pairs(trees: Sequence[tuple[int, Tree]]) -> Iterator[NegationPair]:
    """Yield "this is X" and "this is not X" for each distinct X that has a sentiment and follows a copula."""
    seen, negation = set(), _usual_negation(tree for _, tree in trees)
    for row, tree in trees:
        spans, words = tree.spans(), [leaf.lower() for leaf in tree.leaves]
        for node in range(len(words), len(spans)):
            verb, predicate = tree.left[node], tree.right[node]
            if verb >= len(words) or words[verb] not in _COPULAS or tree.labels[predicate] in (NEUTRAL, UNLABELLED):
                continue
            phrase = tuple(words[slice(*spans[predicate])])
            if len(phrase) <= _LONGEST_PREDICATE and phrase not in seen and _TURNING_WORDS.isdisjoint(phrase):
                seen.add(phrase)
                shapes = (shape.format(_brackets(tree, predicate)) for shape in ("(2 (2 is) {})", negation))
                plain, negated = (read_tree(f"(2 (2 this) {shape})") for shape in shapes)
                yield NegationPair(row, tree.labels[predicate] > NEUTRAL, plain, negated)


def _usual_negation(trees: Iterable[Tree]) -> str:
    """Return the brackets of "is not {}", with "not" attached as these trees most often attach it.

    A tree model knows only its treebank's way of attaching "not". SST's is to the verb.
    """
    to_the_verb = [
        leaf in tree.right
        for tree in trees
        for leaf in range(1, len(tree.leaves))
        if tree.leaves[leaf] == "not" and tree.leaves[leaf - 1] in _COPULAS
    ]
    return "(2 (2 (2 is) (2 not)) {})" if 2 * sum(to_the_verb) >= len(to_the_verb) else "(2 (2 is) (2 (2 not) {}))"


def _brackets(tree: Tree, node: int) -> str:
    if node < len(tree.leaves):
        return f"(2 {tree.leaves[node].replace('(', '-LRB-').replace(')', '-RRB-')})"
    return f"(2 {_brackets(tree, tree.left[node])} {_brackets(tree, tree.right[node])})"


def contrasts(tree: Tree) -> Iterator[tuple[int, int, int]]:
    """Yield the nodes X, Y and the whole, for each node shaped ((X but) Y)."""
    leaves = len(tree.leaves)
    for node in range(leaves, len(tree.labels)):
        first = tree.left[node]
        if first >= leaves and tree.right[first] < leaves and tree.leaves[tree.right[first]].lower() == "but":
            yield tree.left[first], tree.right[node], node
