"""What was read from a user's files, what is wrong with it, and what to do about each thing."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from ..corpora.corpus import POOL, TEST, TRAIN, Corpus
from ..forms.base import LABEL, MULTI_LABEL, SEQ2SEQ, TAGS
from ..messages import counted
from ..storage import Json
from .accounting import Problem, file_problems, line_counts, some
from .columns import SEPARATOR
from .labelled import LabelledFile
from .labels import canonical, may_be_missing
from .problems import task_problems
from .reading import OwnCorpus
from .together.problems import repeats

_EXAMPLES = 3
_IMBALANCE = 3  # times as many rows in the largest class as in the smallest
# Each with the label that would show it to be part of a scale.
_PLACEHOLDERS = {"-1": "-2", "-100": "-99", "-999": "-998", "-": "+", "?": "!"}


def class_sizes(corpus: Corpus, *splits: str) -> np.ndarray:
    """Return how many rows have each class or, for tags, how many words."""
    return corpus.info.task_form.counts(corpus.targets[corpus.rows(*splits)] if splits else corpus.targets)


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
        "task": corpus.info.form,
        "paired": corpus.info.paired,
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
        "files": {split: _describe_files(files) for split, files in own.shards.items()},
        "examples": list(_examples(corpus)),
        "problems": [problem._asdict() for problem in problems(own)],
    }


def _examples(corpus: Corpus) -> Iterator[Json]:
    rows = corpus.sentences[:_EXAMPLES].to_pylist()
    for row, named in zip(rows, corpus.info.task_form.named(corpus.targets[:_EXAMPLES]), strict=True):
        key = {LABEL: "label", MULTI_LABEL: "labels", TAGS: "tags", SEQ2SEQ: "target"}.get(corpus.info.form)
        read = {name: row[name] for name in ("text", "tokens", "pair", "pair_tokens") if name in row}
        yield read | {key: named} if key else read


def _columns_of(file: LabelledFile) -> dict[str, str]:
    columns, layout = file.source.columns, file.source.layout
    found = dict(columns.by_role) if columns else {}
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
    }


def problems(own: OwnCorpus) -> Iterator[Problem]:
    for file in own.every_file:
        yield from file_problems(file)
    for split, paths in own.unlabelled.items():
        what = f"The {split} file {paths[0].name} has no labels, so it is not used."
        instead = "Scores come from cross-validation" if split == TEST else "Some training rows take its place"
        yield Problem("no labels", 0, what, f"{instead}; `sentlab predict` can label it.")
    if others := [path.name for path in own.options.passed_over()]:
        what = f"The folder has other files, which are not read: {some(others)}."
        yield Problem("other files", 0, what, "To use one, give it as --dev or --test.")
    if own.corpus.info.task_form.has_classes:
        yield from _label_problems(own)
    yield from task_problems(own)
    yield from repeats(own)


def _label_problems(own: OwnCorpus) -> Iterator[Problem]:
    corpus, written = own.corpus, Counter(label for record in own.rows for label in record.labels)
    form = corpus.info.form
    for labels in own.alike_labels:
        what = (
            f"Labels differ only in case or spaces: {', '.join(f'{label!r} ({written[label]:,})' for label in labels)}."
        )
        cure = f"They are merged as {labels[0]!r}; to keep them apart, give --no-merge-labels."
        cure = cure if own.options.merge_labels else "They are separate classes, as --no-merge-labels asks."
        yield Problem("labels alike", sum(written[label] for label in labels[1:]), what, cure)
    if form != TAGS:
        yield from _odd_labels(own, written)
        yield from _placeholders(written)
    sizes = dict(zip(corpus.info.classes, class_sizes(corpus, TRAIN, POOL).tolist(), strict=True))
    # For the other forms, a class that no training row has is reported with its place.
    least = 0 if form == LABEL else 1
    if rare := {label: size for label, size in sizes.items() if least <= size < own.options.folds}:
        listed = some([f"{label!r} ({size})" for label, size in rare.items()])
        subject, unit = ("Tags", "words") if form == TAGS else ("Classes", "rows")
        what = f"{subject} have fewer than {own.options.folds} training {unit}, so some folds lack them: {listed}."
        yield Problem("rare classes", sum(rare.values()), what, "Their scores mean little; add rows or merge classes.")
    tested = own.files[TEST].labels if TEST in own.files else set()
    if len(tested) == 1 < len(sizes) and form != MULTI_LABEL:
        what, cure = (
            f"Every test word has the tag {min(tested)!r}."
            if form == TAGS
            else f"Every test row has the label {min(tested)!r}.",
            "If that only fills the column, its score means nothing.",
        )
        yield Problem("one test class", len(own.files[TEST].rows), what, cure)
    if form != LABEL:
        return
    if len(sizes) < 2:
        yield Problem("one class", len(own.rows), "Every row has the same label.", "Add rows of another class.")
    elif is_imbalanced(corpus):
        rarest, *_, commonest = sorted(filter(sizes.get, sizes), key=sizes.__getitem__)
        what = (
            f"The classes are imbalanced: {sizes[commonest]:,} rows of {commonest!r}, {sizes[rarest]:,} of {rarest!r}."
        )
        yield Problem("imbalance", 0, what, "By default, `fit` therefore judges by macro-F1, and tries class weights.")


def _placeholders(written: Counter[str]) -> Iterator[Problem]:
    """Point out a label such as -1, unless it is one of only two classes or lies inside a scale."""
    labels = {canonical(label.strip()): label for label in written}
    for label, neighbour in _PLACEHOLDERS.items():
        if label in labels and len(labels) > 2 and neighbour not in labels:
            rows = written[labels[label]]
            what = f"The label {label}, of {counted(rows, 'row')}, is read as a class, but often marks a missing one."
            kind = "minus one" if label == "-1" else "placeholder"
            yield Problem(kind, rows, what, "If it does here, empty those cells; on a scale, all is well.")


def _odd_labels(own: OwnCorpus, written: Counter[str]) -> Iterator[Problem]:
    parts = {label: re.split(r"\s*[#,;|]\s*", label) for label in written}
    uses = Counter(part for of in parts.values() for part in set(of))
    # Labels are joined if the first is a class too, or if each comes again in other company.
    joined = {
        label for label, of in parts.items() if len(of) > 1 and (of[0] in written or min(map(uses.__getitem__, of)) > 1)
    }
    # A lower-case "none" is a word, where None is what Python writes.
    missing = {label for label in written if may_be_missing(label) and label.strip() not in ("none", "NONE")}
    missing |= {"?", "-"} if own.corpus.info.paired else {"?"}  # SNLI marks a pair with no agreed label by -
    if odd := [label for label in written if label in missing or label in joined]:
        what = f"These are read as classes, but may mean no label or several: {some(list(map(repr, odd)))}."
        cure = "If so, give those rows one label or none."
        if joined and own.options.task == MULTI_LABEL:
            cure = "If they are several, use one separator throughout the file."
        elif joined and not own.corpus.info.paired:
            cure = "If a cell lists several labels, give --task multi-label; if it means none, empty it."
        yield Problem("odd labels", sum(written[label] for label in odd), what, cure)
