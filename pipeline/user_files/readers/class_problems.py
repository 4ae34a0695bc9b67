"""What may be wrong with a corpus's classes. Each reader chooses those that apply to its task."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...corpora.corpus import TEST
from ...messages import counted, option
from ..accounting import Problem, some
from ..audit import class_sizes, few_for_a_class, sizes_in_scope
from ..labels import canonical, may_be_missing
from ..reading import OwnCorpus
from .signs import Sign

# Each with the label that would show it to be part of a scale.
_PLACEHOLDERS = {"-1": "-2", "-100": "-99", "-999": "-998", "-": "+", "?": "!"}


def _written(own: OwnCorpus) -> Counter[str]:
    return Counter(label for record in own.rows for label in record.labels)


def taught_sizes(own: OwnCorpus) -> dict[str, int]:
    return dict(zip(own.corpus.info.classes, sizes_in_scope(own.corpus).tolist(), strict=False))


def _is_listed(label: str, own: OwnCorpus) -> bool:
    return bool(own.named and label in own.named.descriptions)


def alike_labels(own: OwnCorpus) -> Iterator[Problem]:
    written = _written(own)
    for labels in own.alike_labels:
        what = (
            f"Labels differ only in case or spaces: {', '.join(f'{label!r} ({written[label]:,})' for label in labels)}."
        )
        cure = f"They are merged as {labels[0]!r}; to keep them apart, give {option('merge_labels', False)}."
        if not own.options.merge_labels:
            cure = f"They are separate classes, as {option('merge_labels', False)} asks."
        yield Problem("labels alike", sum(written[label] for label in labels[1:]), what, cure)


def rare_classes(own: OwnCorpus, subject: str = "Classes", least: int = 1) -> Iterator[Problem]:
    """Those with fewer than `least` are passed over, since `untaught` gives their places."""
    folds, sizes = own.options.folds, taught_sizes(own)
    enough = few_for_a_class(np.array(list(sizes.values())), folds)
    few = {label: size for label, size in sizes.items() if least <= size < enough}
    if rare := {label: size for label, size in few.items() if size or not _is_listed(label, own)}:
        listed = some([f"{label!r} ({size})" for label, size in rare.items()])
        what = f"{subject} have fewer than {folds} training {own.reader.unit}s, which is too few: {listed}."
        yield Problem("rare classes", sum(rare.values()), what, "Their scores mean little; add rows or merge classes.")


def one_test_class(own: OwnCorpus) -> Iterator[Problem]:
    tested = own.files[TEST].labels if TEST in own.files else set()
    if len(tested) == 1 < len(own.corpus.info.classes):
        what = f"Every test {own.reader.unit} has the {own.reader.noun} {min(tested)!r}."
        cure = "If that only fills the column, its score means nothing."
        yield Problem("one test class", len(own.files[TEST].rows), what, cure)


def untaught(own: OwnCorpus, by_word: bool = False) -> Iterator[Problem]:
    """Yield the labels or tags that only dev or test rows have."""
    corpus, form = own.corpus, own.corpus.info.task_form
    is_untaught = (class_sizes(corpus) == 0) & np.array([not _is_listed(label, own) for label in form.classes])
    rows, classes = form.mentions(corpus.targets)
    noun, listed = f"{own.reader.noun.title()}s", []
    for number in np.flatnonzero(is_untaught):
        first = int(np.argmax(classes == number))
        word = first - int(np.searchsorted(rows, rows[first])) if by_word else None
        listed.append(f"{form.classes[number]!r} ({own.place(rows[first], word)})")
    if listed:
        what = f"{noun} occur in dev or test, but in no training row: {some(listed)}."
        cure = "They are scored, though no model can learn them; check their spelling, or add training rows."
        yield Problem("not in training", len(np.unique(rows[is_untaught[classes]])), what, cure)


def placeholders(own: OwnCorpus) -> Iterator[Problem]:
    """Point out a label such as -1, unless it is one of only two classes or lies inside a scale."""
    written = _written(own)
    labels = {canonical(label.strip()): label for label in written if label != own.corpus.info.other}
    for label, neighbour in _PLACEHOLDERS.items():
        if label in labels and len(labels) > 2 and neighbour not in labels:
            rows = written[labels[label]]
            what = f"The label {label}, of {counted(rows, 'row')}, is read as a class, but often marks a missing one."
            kind = "minus one" if label == "-1" else "placeholder"
            yield Problem(kind, rows, what, "If it does here, empty those cells; on a scale, all is well.")


def odd_labels(own: OwnCorpus, if_joined: str | None = None) -> Iterator[Problem]:
    """`if_joined` is the reader's own cure for a label that seems to be several."""
    written = _written(own)
    parts = {label: re.split(r"\s*[#,;|]\s*", label) for label in written}
    uses = Counter(part for of in parts.values() for part in set(of))
    # Labels are joined if the first is a class too, or if each comes again in other company.
    joined = {
        label for label, of in parts.items() if len(of) > 1 and (of[0] in written or min(map(uses.__getitem__, of)) > 1)
    }
    # A lower-case "none" is a word, where None is what Python writes.
    missing = {label for label in written if may_be_missing(label) and label.strip() not in ("none", "NONE")}
    missing |= {"?", "-"} if own.corpus.info.paired else {"?"}  # SNLI marks a pair with no agreed label by -
    if odd := [label for label in written if label in missing | joined and label != own.corpus.info.other]:
        what = f"These are read as classes, but may mean no label or several: {some(list(map(repr, odd)))}."
        cure = "If so, give those rows one label or none."
        if joined and if_joined:
            cure = if_joined
        elif joined and not own.corpus.info.paired:
            cure = (
                f"If a cell lists several labels, give {Sign.SEVERAL_LABELS.task_option}; if it means none, empty it."
            )
        yield Problem("odd labels", sum(written[label] for label in odd), what, cure)
