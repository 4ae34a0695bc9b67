"""Labelled binary trees, read from brackets such as `(3 (2 very) (3 good))`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .corpus import UNLABELLED

NO_CHILD = -1
DEEPEST = 1000

# Not \s: some SST leaves hold a no-break space.
_PIECES = re.compile(r"[()]|[^() \t\r\n]+")


@dataclass(frozen=True)
class Tree:
    """A binary tree over a sentence, with each node's children and label.

    Nodes 0 to n-1 are the leaves in order. Children precede their parent, so the root is last.
    """

    leaves: list[str]
    left: list[int]
    right: list[int]
    labels: list[int]

    def spans(self) -> list[tuple[int, int]]:
        """Return each node's first leaf and the one past its last."""
        spans = [(leaf, leaf + 1) for leaf in range(len(self.leaves))]
        for node in range(len(self.leaves), len(self.labels)):
            spans.append((spans[self.left[node]][0], spans[self.right[node]][1]))
        return spans


def unescaped(text: str) -> str:
    return re.sub("(?i)-rrb-", ")", re.sub("(?i)-lrb-", "(", text)).replace("\\/", "/").replace("\\*", "*")


def read_tree(line: str) -> Tree:
    """Read a bracketed tree whose labels are numbers.

    Raises ValueError with the cause, for the caller to add the file and line.
    """
    tree, names = read_named_tree(line)
    if (name := next((name for name in names if not name.isdecimal()), None)) is not None:
        raise ValueError(f"expected a numeric label after '(', found {name!r}")
    return replace(tree, labels=[label if label == UNLABELLED else int(names[label]) for label in tree.labels])


def read_named_tree(line: str) -> tuple[Tree, list[str]]:
    """Read a bracketed tree with any labels, and return it with the names that its labels index."""
    pieces = _PIECES.findall(line)
    if not pieces or pieces[0] != "(":
        raise ValueError("a tree must start with '('")
    if pieces[:2] == ["(", "("] and pieces[-1] == ")":  # the Penn Treebank wraps each tree in a node with no name
        pieces = pieces[1:-1]
    names: list[str] = []
    leaf_count = sum(piece not in "()" for piece in pieces) - pieces.count("(")
    tree = Tree([], [NO_CHILD] * leaf_count, [NO_CHILD] * leaf_count, [UNLABELLED] * leaf_count)
    open_nodes: list[tuple[int, list[int]]] = []
    stream = iter(pieces)
    for piece in stream:
        if piece == "(":
            if (name := next(stream, "")) in "()":
                raise ValueError(f"expected a label after '(', found {name!r}")
            open_nodes.append((len(names), []))
            names.append(name)
            if len(open_nodes) > DEEPEST:
                raise ValueError(f"the tree is over {DEEPEST:,} brackets deep, which is the limit; split the text up")
        elif piece != ")":
            open_nodes[-1][1].append(len(tree.leaves))
            tree.leaves.append(piece)
        else:
            node = _close(tree, *open_nodes.pop(), leaf_count)
            if not open_nodes:
                break
            open_nodes[-1][1].append(node)
    if open_nodes:
        raise ValueError("a '(' is never closed")
    if next(stream, None) is not None:
        raise ValueError("text follows the last ')'; put one tree on each line")
    return tree, names


def _close(tree: Tree, label: int, children: list[int], leaf_count: int) -> int:
    """Finish the node that a ')' closes, and return its number.

    A lone child takes its parent's label; three or more are joined from the right under unlabelled nodes.
    """
    if not children or len(tree.leaves) > leaf_count:
        raise ValueError("a node lacks its label or its words")
    node = children.pop()
    for sibling in reversed(children):
        tree.left.append(sibling)
        tree.right.append(node)
        tree.labels.append(UNLABELLED)
        node = len(tree.labels) - 1
    tree.labels[node] = label
    return node


def balanced_tree(leaves: list[str]) -> Tree:
    """Build an unlabelled tree by joining neighbours in pairs until one node is left."""
    tree = bare_leaves(leaves)
    join_in_pairs(tree, range(len(leaves)))
    return tree


def right_branching_tree(leaves: list[str]) -> Tree:
    tree = bare_leaves(leaves)
    for leaf in reversed(range(len(leaves) - 1)):
        tree.right.append(len(tree.left) - 1)
        tree.left.append(leaf)
    return tree


def bare_leaves(leaves: list[str]) -> Tree:
    """Return a tree whose inner nodes are yet to be added to `left` and `right`."""
    return Tree(leaves, [NO_CHILD] * len(leaves), [NO_CHILD] * len(leaves), [UNLABELLED] * (2 * len(leaves) - 1))


def join_in_pairs(tree: Tree, nodes: Iterable[int]) -> None:
    tops = list(nodes)
    while len(tops) > 1:
        first_new, paired = len(tree.left), len(tops) // 2 * 2
        tree.left.extend(tops[:paired:2])
        tree.right.extend(tops[1:paired:2])
        tops[:paired] = range(first_new, len(tree.left))
