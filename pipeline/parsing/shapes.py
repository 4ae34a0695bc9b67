"""The kinds of tree that an arm's `trees` can name."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..corpora.trees import Tree, balanced_tree, right_branching_tree

if TYPE_CHECKING:  # the parser imports torch
    from .parser import Parser

GOLD, PARSED, BALANCED = "gold", "parsed", "balanced"
BY_RULE = {BALANCED: balanced_tree, "right-branching": right_branching_tree}


def make_trees(sentences: Sequence[list[str]], kind: str, parser: "Parser | None") -> list[Tree]:
    """Return a tree for each sentence. A tree needs a leaf, so a sentence with none gets the unknown word."""
    sentences = [leaves or [""] for leaves in sentences]
    if kind in BY_RULE:
        return list(map(BY_RULE[kind], sentences))
    assert parser is not None
    return parser.parse(sentences)
