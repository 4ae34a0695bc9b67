"""What was read from a user's files, what is wrong with it, and what to do about each thing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from sentlab.pipeline.corpora.corpus import POOL, TRAIN, Corpus
from sentlab.pipeline.corpora.own.files import title_of
from sentlab.pipeline.corpora.own.reading import LabelledFile, OwnCorpus
from sentlab.pipeline.corpora.own.text_files import WINDOWS, encoding_of
from sentlab.pipeline.plurals import counted
from sentlab.pipeline.storage import Json

_IMBALANCE = 3  # times as many rows in the largest class as in the smallest
_SHOWN = 5


class Problem(NamedTuple):
    kind: str
    rows: int
    what: str
    cure: str


def class_sizes(corpus: Corpus, *splits: str) -> np.ndarray:
    labels = corpus.sentences["label"].to_numpy()
    return np.bincount(labels[corpus.rows(*splits)] if splits else labels, minlength=len(corpus.info.classes))


def is_imbalanced(corpus: Corpus) -> bool:
    """Return whether the largest class far outnumbers the smallest.

    Only training rows count, since this decides the metric that dev chooses by.
    """
    sizes = class_sizes(corpus, TRAIN, POOL)
    return bool(sizes.max() >= _IMBALANCE * sizes[sizes > 0].min())


def describe(own: OwnCorpus) -> Json:
    corpus = own.corpus
    lengths = pc.list_value_length(corpus.sentences["tokens"]).to_numpy()
    return {
        "rows": len(corpus.sentences),
        "labels": dict(zip(corpus.info.classes, class_sizes(corpus).tolist(), strict=True)),
        "tokens": dict(
            zip(
                ("min", "median", "p95", "max"),
                np.percentile(lengths, (0, 50, 95, 100), method="lower").tolist(),
                strict=True,
            )
        ),
        "folds": corpus.info.folds,
        "files": {split: _describe_file(file) for split, file in own.files.items()},
        "examples": [
            {"text": row["text"], "tokens": row["tokens"], "label": corpus.info.classes[row["label"]]}
            for row in corpus.sentences.select(["text", "tokens", "label"])[:3].to_pylist()
        ],
        "problems": [problem._asdict() for problem in problems(own)],
    }


def _describe_file(file: LabelledFile) -> Json:
    columns = file.source.columns
    named = {role: columns.names[place] for role, place in columns.places.items()} if columns else {}
    return {"path": str(file.path), "form": file.source.form, "rows": len(file.rows), "columns": named}


def problems(own: OwnCorpus) -> Iterator[Problem]:
    for file in own.files.values():
        yield from file_problems(file)
    yield from _label_problems(own)
    yield from _repeats(own)


def file_problems(file: LabelledFile) -> Iterator[Problem]:
    for flaw, places in file.left_out.items():
        what = f"{title_of(file.path)}: {counted(len(places), 'row')} left out for {flaw}: {_some(places)}."
        yield Problem(flaw, len(places), what, "Mend or delete them.")
    if not file.source.form.startswith(("xlsx", "Parquet")) and encoding_of(file.path) == WINDOWS:
        sample = next((text for row in file.rows for text in (row.text, row.label) if not text.isascii()), "")
        word = next((word for word in sample.split() if not word.isascii()), "")
        what = f"{file.path.name} is not UTF-8, and was read as Windows-1252"
        if word:
            what += f", which gives {word!r}"
        yield Problem("encoding", 0, what + ".", "If letters look wrong, save it as UTF-8.")


def _label_problems(own: OwnCorpus) -> Iterator[Problem]:
    corpus, written = own.corpus, Counter(record.label for record in own.rows)
    for labels in own.alike_labels:
        what = (
            f"Labels differ only in case or spaces: {', '.join(f'{label!r} ({written[label]:,})' for label in labels)}."
        )
        cure = "They are separate classes; correct them, or give --merge-labels."
        cure = f"They are merged as {labels[0]!r}." if own.options.merge_labels else cure
        yield Problem("labels alike", sum(written[label] for label in labels[1:]), what, cure)
    sizes = dict(zip(corpus.info.classes, class_sizes(corpus, TRAIN, POOL).tolist(), strict=True))
    if rare := {label: size for label, size in sizes.items() if size < own.options.folds}:
        listed = _some([f"{label!r} ({size})" for label, size in rare.items()])
        what = f"Classes have fewer than {own.options.folds} training rows, so some folds lack them: {listed}."
        yield Problem("rare classes", sum(rare.values()), what, "Their scores mean little; add rows or merge classes.")
    if len(sizes) < 2:
        yield Problem("one class", len(own.rows), "Every row has the same label.", "Add rows of another class.")
    elif is_imbalanced(corpus):
        rarest, *_, commonest = sorted(filter(sizes.get, sizes), key=sizes.__getitem__)
        what = (
            f"The classes are imbalanced: {sizes[commonest]:,} rows of {commonest!r}, {sizes[rarest]:,} of {rarest!r}."
        )
        yield Problem("imbalance", 0, what, "`fit` therefore judges by macro-F1, and tries class weights.")


def _repeats(own: OwnCorpus) -> Iterator[Problem]:
    splits = [split for split, file in own.files.items() for _ in file.rows]
    labels = own.corpus.sentences["label"].to_numpy()
    keys = pc.binary_join(own.corpus.sentences["tokens"], " ").to_pylist()

    def place(row: int) -> str:
        return f"{splits[row]} {own.rows[row].place}" if len(own.files) > 1 else own.rows[row].place

    def places(rows: Sequence[int]) -> str:
        named = [place(row) for row in rows[:3]]
        if len(rows) > 3:
            named.append("...")
        return " = ".join(named)

    def problem(kind: str, sets: list[list[int]], count: int, what: str, cure: str) -> Iterator[Problem]:
        if sets:
            yield Problem(kind, count, f"{counted(count, 'row')} {what}: {_some(list(map(places, sets)), 3)}.", cure)

    same = _sets(keys)
    cure = "Copies are kept in one fold, so they cannot leak; delete any that are accidents."
    yield from problem("duplicates", same, sum(len(rows) - 1 for rows in same), "with an earlier row's text", cure)
    mixed = [rows for rows in same if len(set(labels[rows])) > 1]
    cure = "No model can get them all right; decide on one label."
    yield from problem("conflicts", mixed, sum(map(len, mixed)), "with the same text but different labels", cure)
    for shared, sets in {"text": same, "group": _sets([record.group for record in own.rows])}.items():
        for first, second in combinations(own.files, 2):
            pairs = [[[row for row in rows if splits[row] == split] for split in (second, first)] for rows in sets]
            pairs = [pair for pair in pairs if all(pair)]
            what, cure = (
                f"of {second} with a {shared} that {first} has too",
                f"That inflates the {second} score; move or delete them.",
            )
            yield from problem("overlap", [[a[0], b[0]] for a, b in pairs], sum(len(a) for a, _ in pairs), what, cure)


def _sets(keys: list[str]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return [found for key, found in rows.items() if key and len(found) > 1]


def _some(items: list[str], shown: int = _SHOWN) -> str:
    listed = "; ".join(items[:shown])
    return f"{listed}; and {len(items) - shown:,} more" if len(items) > shown else listed
