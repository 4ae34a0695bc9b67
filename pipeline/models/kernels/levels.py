"""Number a batch of trees by height, so that a whole level is composed at once."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from ..examples import Examples
from .compiled import kernel


class Levels(NamedTuple):
    """The nodes of a batch of trees, numbered by height.

    Nodes `bounds[h]` to `bounds[h + 1]` have height h, so the leaves come first.
    """

    words: ndarray  # of each leaf
    children: ndarray  # (node, 2); meaningless for leaves
    bounds: ndarray
    labels: ndarray
    place: ndarray  # the number here of each node, tree after tree in the corpus's order
    roots: ndarray


def by_level(batch: Examples) -> Levels:
    trees = batch.trees
    assert trees is not None
    return Levels(
        *_number(batch.words, batch.starts, batch.ends, trees.first_node, trees.left, trees.right, trees.labels)
    )


@kernel
def _number(
    words: ndarray, starts: ndarray, ends: ndarray, first_node: ndarray, left: ndarray, right: ndarray, labels: ndarray
) -> tuple:
    leaves = ends - starts
    after = np.cumsum(2 * leaves - 1)
    heights = np.zeros(after[-1], np.int64)
    for tree in range(len(leaves)):
        height = heights[after[tree] - 2 * leaves[tree] + 1 : after[tree]]
        for node in range(leaves[tree], len(height)):
            height[node] = 1 + max(height[left[first_node[tree] + node]], height[right[first_node[tree] + node]])
    bounds = np.zeros(heights.max() + 2, np.int64)
    bounds[1:] = np.cumsum(np.bincount(heights))

    free = bounds.copy()
    place = np.empty(len(heights), np.int64)
    leaf_words = np.empty(bounds[1], np.int64)
    children = np.zeros((len(heights), 2), np.int64)
    placed_labels = np.empty(len(heights), np.int64)
    for tree in range(len(leaves)):
        base = after[tree] - 2 * leaves[tree] + 1
        for node in range(2 * leaves[tree] - 1):
            here = place[base + node] = free[heights[base + node]]
            free[heights[base + node]] += 1
            placed_labels[here] = labels[first_node[tree] + node]
            if node < leaves[tree]:
                leaf_words[here] = words[starts[tree] + node]
            else:
                children[here, 0] = place[base + left[first_node[tree] + node]]
                children[here, 1] = place[base + right[first_node[tree] + node]]
    return leaf_words, children, bounds, placed_labels, place, place[after - 1]
