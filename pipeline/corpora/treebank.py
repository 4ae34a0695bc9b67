"""Turn a treebank into Arrow tables.

Each sentence keeps its tree: lower-cased `leaves` and, per node, `left`, `right`, the fine-grained
`node_labels` and the span of `tokens` under it (`node_starts`, `node_ends`).
`phrases` has a row per distinct node text of a split, which points at the first span that spells it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, chain, islice

import numpy as np
import pyarrow as pa

from ..messages import SentlabError
from ..portable.text.tokens import treebank_tokens
from ..storage import Json
from .corpus import PHRASES_ONLY, TRAIN, UNLABELLED, Corpus, CorpusInfo
from .sentences import ROWS_PER_BATCH, SCHEMA, table_of
from .trees import Tree, read_tree, unescaped

_INTEGERS = pa.list_(pa.int32())
_SENTENCES = pa.schema(
    [
        *SCHEMA,
        ("leaves", pa.list_(pa.string())),
        *((column, _INTEGERS) for column in ("left", "right", "node_labels", "node_starts", "node_ends")),
    ]
)
_PHRASES = pa.schema(
    [
        ("split", pa.string()),
        ("text", pa.large_string()),
        *((column, pa.int32()) for column in ("label", "sentence", "start", "end")),
        ("under_labelled_root", pa.bool_()),
    ]
)


def build_treebank(info: CorpusInfo, lines_by_split: Mapping[str, Iterable[str]]) -> Corpus:
    trees = chain.from_iterable(_trees(info, split, lines) for split, lines in lines_by_split.items())
    numbered = enumerate(trees)
    sentences, phrases = [], []
    while batch := list(islice(numbered, ROWS_PER_BATCH)):
        rows = [_sentence(info, split, tree, treebank_tokens) for _, (split, tree) in batch]
        sentences.append(pa.Table.from_pylist(rows, _SENTENCES))
        nodes = chain.from_iterable(
            _phrases(info, split, tree, index, row) for (index, (split, tree)), row in zip(batch, rows, strict=True)
        )
        # Most repeats are within a batch, and dropping them now halves what the last pass has to hold.
        phrases.append(_distinct(pa.table(list(zip(*nodes, strict=True)), schema=_PHRASES)))
    return Corpus(info, pa.concat_tables(sentences), _distinct(pa.concat_tables(phrases)))


def build_trees(info: CorpusInfo, trees: Iterator[tuple[str, Tree]], tokenise: Callable[[str], list[str]]) -> pa.Table:
    """Build the table of sentences without that of phrases, for a treebank that each trial splits anew."""
    rows = (_sentence(info, split, tree, lambda leaf: tokenise(unescaped(leaf))) for split, tree in trees)
    return table_of(rows, _SENTENCES)


def _trees(info: CorpusInfo, split: str, lines: Iterable[str]) -> Iterator[tuple[str, Tree]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            tree = read_tree(line)
            if max(tree.labels) >= len(info.class_of_node_label):
                raise ValueError(f"labels must be from 0 to {len(info.class_of_node_label) - 1}")
        except ValueError as error:
            raise SentlabError(f"{info.name}, {split} trees, line {number}: {error}") from error
        if split == TRAIN or _class_of(info, tree.labels[-1]) != UNLABELLED:
            yield split, tree


def _class_of(info: CorpusInfo, node_label: int) -> int:
    return UNLABELLED if node_label == UNLABELLED else info.class_of_node_label[node_label]


def _sentence(info: CorpusInfo, split: str, tree: Tree, tokenise: Callable[[str], list[str]]) -> Json:
    label = _class_of(info, tree.labels[-1])
    tokens_by_leaf = [tokenise(leaf) for leaf in tree.leaves]
    first_token = [0, *accumulate(map(len, tokens_by_leaf))]
    spans = tree.spans()
    return {
        "split": PHRASES_ONLY if label == UNLABELLED else split,
        "text": unescaped(" ".join(tree.leaves)),
        "tokens": list(chain.from_iterable(tokens_by_leaf)),
        "label": label,
        "leaves": [leaf.lower() for leaf in tree.leaves],
        "left": tree.left,
        "right": tree.right,
        "node_labels": tree.labels,
        "node_starts": [first_token[start] for start, _ in spans],
        "node_ends": [first_token[end] for _, end in spans],
    }


def _phrases(info: CorpusInfo, split: str, tree: Tree, index: int, row: Json) -> Iterator[tuple[object, ...]]:
    leaves = row["text"].split(" ")
    for node, (first, last) in enumerate(tree.spans()):
        text = " ".join(leaves[first:last])
        label = _class_of(info, tree.labels[node])
        yield split, text, label, index, row["node_starts"][node], row["node_ends"][node], row["label"] != UNLABELLED


def _distinct(nodes: pa.Table) -> pa.Table:
    groups = (
        nodes.append_column("row", pa.array(np.arange(len(nodes))))
        .group_by(["split", "text", "label"])
        .aggregate([("row", "min"), ("under_labelled_root", "any")])
        .sort_by("row_min")
    )
    first = nodes.take(groups["row_min"]).drop_columns("under_labelled_root")
    return first.append_column("under_labelled_root", groups["under_labelled_root_any"])
