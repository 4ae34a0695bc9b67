"""Read a user's files into a corpus, keeping account of every row that is left out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sentlab.pipeline.corpora.corpus import DEV, POOL, TEST, TRAIN, UNLABELLED, Corpus, CorpusInfo
from sentlab.pipeline.corpora.own.columns import Wanted
from sentlab.pipeline.corpora.own.files import OwnFiles
from sentlab.pipeline.corpora.own.records import Record, Records, read_records
from sentlab.pipeline.corpora.sentences import Sentence, build_corpus
from sentlab.pipeline.corpora.tokens import ANY_SCRIPT, AS_SPACED, TOKENISERS
from sentlab.pipeline.corpora.treebank import build_trees
from sentlab.pipeline.corpora.trees import Tree
from sentlab.pipeline.errors import SentlabError

MOST_CLASSES = 1000


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    source: Records
    rows: list[Record]
    left_out: dict[str, list[str]]  # places, by what is wrong there


def read_labelled(path: Path, wanted: Wanted) -> LabelledFile:
    source, rows, labels = read_records(path, wanted), [], set()
    left_out = defaultdict(list)
    for record in source.rows:
        if record.cells is not None and not any(map(str.strip, record.cells)):
            continue
        if flaw := _flaw(record, source):
            left_out[flaw].append(record.place)
            continue
        rows.append(record._replace(cells=None))
        labels.add(record.label)
        if len(labels) > MOST_CLASSES:
            raise SentlabError(
                f"{path} has over {MOST_CLASSES:,} labels, which is the limit; "
                "if that is the wrong column, name another with --label"
            )
    if not rows:
        raise SentlabError(f"{path} has no row with both a text and a label")
    return LabelledFile(path, source, rows, dict(left_out))


def _flaw(record: Record, source: Records) -> str | None:
    if source.columns and record.cells == source.columns.names:
        return "repeating the header"
    if not record.text.strip():
        return "having no text"
    if source.columns and "tree" in source.columns.places and not record.tree:
        return "having no tree"
    return None if record.label.strip() else "having no label"


def alike(labels: Iterable[str]) -> list[list[str]]:
    """Return the sets of labels that differ only in case or spaces, each with its commonest spelling first."""
    spellings = defaultdict(list)
    for label, _ in Counter(labels).most_common():
        spellings["".join(label.casefold().split())].append(label)
    return [labels for labels in spellings.values() if len(labels) > 1]


@dataclass(frozen=True)
class OwnCorpus:
    options: OwnFiles
    files: dict[str, LabelledFile]
    fingerprint: str  # of the files as they were when read

    @cached_property
    def rows(self) -> list[Record]:
        """Return the rows of all files, in the corpus's order."""
        return [record for file in self.files.values() for record in file.rows]

    @cached_property
    def alike_labels(self) -> list[list[str]]:
        return alike(record.label for record in self.rows)

    @cached_property
    def corpus(self) -> Corpus:
        merged = {label: labels[0] for labels in self.alike_labels for label in labels if self.options.merge_labels}
        classes = sorted({merged.get(record.label, record.label) for record in self.rows}, key=_natural_order)
        number = {label: n for n, label in enumerate(classes)}
        number |= {label: number[kept] for label, kept in merged.items()}
        fixed = TEST in self.files
        splits = [POOL if s == TRAIN and not fixed else s for s, file in self.files.items() for _ in file.rows]
        info = CorpusInfo(
            name=self.options.name,
            classes=tuple(classes),
            credit="your own data",
            folds=1 if fixed else self.options.folds,
            tokeniser=AS_SPACED if self.options.tokenised else ANY_SCRIPT,
            own=True,
            dev_parts=self.options.folds if self.options.dev_in_turn and fixed and DEV not in self.files else 0,
        )
        corpus = self._treebank(info, splits, number) if self.rows[0].tree else self._flat(info, splits, number)
        return replace(corpus, sentences=corpus.sentences.append_column("group", self._groups(corpus.sentences)))

    def _flat(self, info: CorpusInfo, splits: list[str], number: dict[str, int]) -> Corpus:
        rows = zip(splits, self.rows, strict=True)
        sentences = (Sentence(split, record.text.strip(), number[record.label]) for split, record in rows)
        return build_corpus(info, sentences, TOKENISERS[info.tokeniser])

    def _treebank(self, info: CorpusInfo, splits: list[str], number: dict[str, int]) -> Corpus:
        """Build a corpus of trees. A node has a class if its name is one that some root has."""
        trees = list(_labelled_trees(self.rows, number))
        nodes = {"node_classes": info.classes, "class_of_node_label": tuple(range(len(info.classes)))}
        bare = all(label == UNLABELLED for tree in trees for label in tree.labels[:-1])
        info = info.model_copy(update=nodes | {"bare_trees": bare})
        return Corpus(info, build_trees(info, zip(splits, trees, strict=True), TOKENISERS[info.tokeniser]))

    def _groups(self, sentences: pa.Table) -> pa.Array:
        """Number the groups: rows with the same tokens or group value are linked, and so is all that they link to."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        rows, firsts = np.arange(len(sentences)), []
        for keys in (pc.binary_join(sentences["tokens"], " "), pa.array([r.group or None for r in self.rows], "str")):
            first = pc.index_in(keys, keys, skip_nulls=True)
            firsts.append(pc.coalesce(first, pa.array(rows, pa.int32())).to_numpy())
        links = coo_array((np.ones(2 * len(rows)), (np.tile(rows, 2), np.concatenate(firsts))), (len(rows),) * 2)
        return pa.array(connected_components(links, directed=False)[1])


def _labelled_trees(records: list[Record], number: dict[str, int]) -> Iterator[Tree]:
    for record in records:
        assert record.tree is not None
        classes = [number.get(name, UNLABELLED) for name in record.node_names or ()]
        labels = [classes[label] if classes and label != UNLABELLED else UNLABELLED for label in record.tree.labels]
        yield replace(record.tree, labels=[*labels[:-1], number[record.label]])


def _natural_order(label: str) -> tuple[float, str]:
    digits = label.strip().removeprefix("-").replace(".", "", 1)
    return (float(label) if digits.isascii() and digits.isdigit() else np.inf), label


def read_own(options: OwnFiles) -> OwnCorpus:
    fingerprint = options.fingerprint()
    wanted = Wanted(options.text, options.label, options.group, options.tree)
    files = {split: read_labelled(path, wanted) for split, path in options.by_split().items()}
    if len({bool(file.rows[0].tree) for file in files.values()}) > 1:
        raise SentlabError(
            f"only some of {', '.join(str(f.path) for f in files.values())} have trees; give all or none"
        )
    return OwnCorpus(options, files, fingerprint)
