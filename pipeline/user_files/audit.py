"""What was read from a user's files, what is wrong with it, and what to do about each thing."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from ..corpora.corpus import POOL, TEST, TRAIN, Corpus
from ..messages import option
from ..storage import Json
from .accounting import Problem, file_problems, line_counts, some
from .column_problems import feature_problems, unread_texts
from .columns import SEPARATOR
from .few_labels.problems import few_label_problems
from .labelled import LabelledFile
from .readers.base import all_readers
from .reading import OwnCorpus
from .together.problems import repeats

_EXAMPLES = 3
_IMBALANCE = 3  # times as many rows in the largest class as in the smallest


def class_sizes(corpus: Corpus) -> np.ndarray:
    """Return how many training rows have each class or, for tags, how many words."""
    return corpus.info.task_form.counts(corpus.targets[corpus.rows(TRAIN, POOL)])


def sizes_in_scope(corpus: Corpus) -> np.ndarray:
    """Return `class_sizes` without the class that means "none of these", which is the last."""
    return class_sizes(corpus)[: None if corpus.info.other is None else -1]


def few_for_a_class(sizes: np.ndarray, enough: int) -> float:
    """Return the size under which a class is rare: it has not `enough`, and far fewer than most cases' classes have.

    A file with a few rows of every class is as its owner meant it.
    """
    return min(enough, float(sizes @ sizes) / max(1, sizes.sum()) / 2)


def is_imbalanced(corpus: Corpus) -> bool:
    """Return whether the largest class far outnumbers the smallest.

    Only training rows count, since this decides the metric that dev chooses by.
    """
    sizes = sizes_in_scope(corpus)
    return bool(sizes.any() and sizes.max() >= _IMBALANCE * sizes[sizes > 0].min())


def describe(own: OwnCorpus) -> Json:
    corpus = own.corpus
    lengths = pc.list_value_length(corpus.sentences["tokens"]).to_numpy()
    least, median, p95, most = np.percentile(lengths, (0, 50, 95, 100), method="lower").tolist()
    return {
        "task": corpus.info.form,
        "paired": corpus.info.paired,
        "inputs": {column.name: column.kind for column in own.inputs},
        "rows": len(corpus.sentences),
        "unlabelled_rows": len(corpus.unlabelled_texts),
        "labels": own.reader.label_counts(corpus),
        "tokens": {"min": least, "median": median, "p95": p95, "max": most},
        "folds": corpus.info.folds,
        "files": {split: _describe_files(files) for split, files in own.shards.items()},
        "examples": list(_examples(own)),
        "problems": [problem._asdict() for problem in problems(own)],
    } | ({"notes": notes} if (notes := own.reader.notes(corpus)) else {})


def _examples(own: OwnCorpus) -> Iterator[Json]:
    corpus, key = own.corpus, own.reader.answer_key
    rows = corpus.sentences[:_EXAMPLES].to_pylist()
    for row, named in zip(rows, corpus.info.task_form.named(corpus.targets[:_EXAMPLES]), strict=True):
        read = {name: row[name] for name in ("text", "tokens", "pair", "pair_tokens") if name in row}
        yield read | ({key: named} if key else {}) | {"shown": own.reader.show_example(read, named)}


def _columns_of(file: LabelledFile) -> dict[str, str]:
    columns, layout = file.source.columns, file.source.layout
    found = (
        {role: ", ".join(columns.names[at] for at in its) for role, its in columns.every_place.items()}
        if columns
        else {}
    )
    if columns and columns.flags:
        found["labels"] = ", ".join(columns.names[place] for place in columns.flags)
    return found | ({SEPARATOR: layout[SEPARATOR]} if SEPARATOR in layout else {})


def _describe_files(files: list[LabelledFile]) -> Json:
    first, counts = files[0], list(map(line_counts, files))
    sums = {key: value if key == "unit" else sum(of[key] for of in counts) for key, value in counts[0].items()}
    return {
        "path": str(first.path),
        "form": first.source.form if len(files) == 1 else f"{first.source.form}, in {len(files)} shards",
        "rows": sums["rows"],
        "columns": _columns_of(first),
        "lines": sums,
        "has_word_lines": first.source.has_word_lines,
    }


def problems(own: OwnCorpus) -> Iterator[Problem]:
    for file in own.every_file:
        yield from file_problems(file)
    for split, paths in own.without_labels.items():
        what = f"The {split} file {paths[0].name} has no labels, so it is not used."
        instead = "Scores come from cross-validation" if split == TEST else "Some training rows take its place"
        yield Problem("no labels", 0, what, f"{instead}; `sentlab predict` can label it.")
    if others := [path.name for path in own.options.passed_over()]:
        what = f"The folder has other files, which are not read: {some(others)}."
        yield Problem("other files", 0, what, f"To use one, give it as {option('dev')} or {option('test')}.")
    yield from (*few_label_problems(own), *own.reader.problems(own))
    yield from (*unread_texts(own), *feature_problems(own))
    for reader in all_readers():
        yield from reader.hints(own) if reader.task != own.reader.task and own.options.other is None else ()
    yield from repeats(own)
