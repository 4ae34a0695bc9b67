"""The reader of a task whose answers are names from a list: one for a text, several, or one for each word."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ...corpora.corpus import POOL, TEST, TRAIN, Corpus, CorpusInfo
from ...messages import SentlabError, option
from ..audit import class_sizes
from ..columns import NoLabels, ReadOptions
from ..formats.rows import Doubt
from ..labelled import LabelledFile
from ..labels import MOST_CLASSES, canonical, loosely, may_be_missing, missing_among
from ..reading import OwnCorpus
from ..records import Record, Records
from .base import Reader

_PLENTY = 500  # of groups outside the largest class
_MISSING_LABEL = "having a label such as NA"
# Competitions put these in place of the labels that they withhold.
_PLACEHOLDERS = {"-1", "?", "-", "na", "n/a", "nan", "none", "null", "unknown"}


class ClassesReader(Reader):
    too_little = "one class"

    def read_rows(self, records: Iterator[Record], source: Records, wanted: ReadOptions) -> list[Record]:
        rows, labels = [], set[str]()
        for row in source.account.usable(self.completed(records, source)):
            rows.append(row)
            labels.update(row.labels)
            if len(labels) > MOST_CLASSES:
                raise self.too_many(labels, source, wanted)
        return self.tidied(rows, source, wanted)

    def too_many(self, labels: set[str], source: Records, wanted: ReadOptions) -> SentlabError:
        return SentlabError(
            f"{source.name} has over {MOST_CLASSES:,} labels, which is the limit; "
            f"if that is the wrong column, name another with {option('label')}"
        )

    def tidied(self, rows: list[Record], source: Records, wanted: ReadOptions) -> list[Record]:
        """Return the rows as they are used, which only all of them can show: here, without labels such as NA."""
        missing = _missing({label for row in rows for label in row.labels}, source, wanted)
        return list(_without(missing, rows, source)) if missing else rows

    def require_rows(self, rows: list[Record], source: Records) -> None:
        if rows and not any(row.labels for row in rows):
            raise NoLabels(f"{source.name} has no row with both a text and a label{source.account.reasons}")
        super().require_rows(rows, source)

    def are_withheld(self, labels: set[str], file: LabelledFile) -> bool:
        return {label.strip().lower() for label in labels} <= _PLACEHOLDERS

    def check_held_out(self, file: LabelledFile, wanted: ReadOptions) -> None:
        labels = set(map(canonical, file.labels))
        if self.are_withheld(labels, file) and labels.isdisjoint(map(canonical, wanted.classes)):
            first = next(row for row in file.rows if row.labels)
            raise NoLabels(
                f"{file.path} has no labels, only cells such as {first.labels[0][:40]!r} on {first.place}; "
                "`predict` can label it"
            )

    def match_model(self, file: LabelledFile, classes: Collection[str]) -> None:
        """Spell the labels as a model does. It may know a class by its number, in another case, or by 1.0 for 1."""
        known = {spelt(label): label for spelt in (loosely, canonical) for label in sorted(classes)}
        if set(classes).isdisjoint(file.names_by_number.values()):
            known |= {name: known[number] for number, name in file.names_by_number.items() if number in known}
        for label in (others := file.labels.difference(classes)):
            known[label] = known.get(label) or known.get(canonical(label)) or known.get(loosely(label), label)
        file.respell({label: known[label] for label in others})

    def classes(self, own: OwnCorpus) -> Sequence[str]:
        return self.in_order(own.labels.union(own.named.descriptions if own.named else ()), own)

    def in_order(self, classes: set[str], own: OwnCorpus) -> Sequence[str]:
        """Return the classes in the corpus's order: numbers by their size, then names."""
        return sorted(classes, key=_natural_order)

    def check_targets(self, corpus: Corpus) -> None:
        form, classes = corpus.info.task_form, corpus.info.classes
        taught = np.flatnonzero(class_sizes(corpus))
        if corpus.info.has_listed_classes and len(classes) > 1:
            return  # a name is something to learn from
        if len(taught) < 2:
            raise SentlabError(self.one_class(corpus.info, classes[taught[0]]))
        if len(tested := form.mentions(corpus.targets[corpus.rows(TEST)])[1]) and not np.isin(tested, taught).any():
            raise SentlabError(
                f"no test row of {corpus.info.name} has a {self.noun} that a training row has, such as "
                f"{classes[taught[0]]!r}; they have {classes[tested[0]]!r} and the like, so spell the {self.noun}s the "
                "same in both"
            )

    def one_class(self, info: CorpusInfo, name: str) -> str:
        cure = "put a parser's trees in a `tree` column beside your labels" if info.has_trees else "add others"
        return f"every training {self.unit} of {info.name} has the {self.noun} {name!r}; {cure}"

    def can_learn_from(self, corpus: Corpus, rows: np.ndarray) -> bool:
        info = corpus.info
        # Models that need folds read no names.
        has_names = info.has_listed_classes and info.leave_one_out
        return bool(np.count_nonzero(info.task_form.counts(corpus.targets[rows])) > (0 if has_names else 1))

    def is_plenty(self, corpus: Corpus) -> bool:
        rows = corpus.rows(TRAIN, POOL)
        one_of_each = rows[np.unique(corpus.groups[rows], return_index=True)[1]]
        by_class = corpus.info.task_form.counts(corpus.targets[one_of_each])
        return bool(min(len(one_of_each), by_class.sum() - by_class.max()) > _PLENTY)

    def label_counts(self, corpus: Corpus) -> dict[str, int]:
        return dict(zip(corpus.info.classes, corpus.info.task_form.counts(corpus.targets).tolist(), strict=True))


def _missing(labels: set[str], source: Records, wanted: ReadOptions) -> set[str]:
    if wanted.keep_na:
        return set()
    declared = source.table.class_names.values() if source.table else ()
    known = set(map(loosely, wanted.classes.union(*declared, wanted.listed, filter(None, [wanted.other]))))
    missing = set(filter(may_be_missing, labels)) if wanted.classes else missing_among(labels)
    return {label for label in missing if loosely(label) not in known}


def _without(missing: set[str], rows: list[Record], source: Records) -> Iterator[Record]:
    source.account.cures[_MISSING_LABEL] = f"If that is a class, train with {option('keep_na', True)}."
    cure = f"If it is a class, give {option('keep_na', True)}."
    among_others = Doubt("NA among labels", "a label such as NA stands among others, and is dropped", cure)
    for row in rows:
        if missing.isdisjoint(row.labels):
            yield row
        elif missing.issuperset(row.labels):
            source.account.left_out[_MISSING_LABEL].append(row.place)
        else:
            source.account.doubts[among_others].append(row.place)
            yield row._replace(listed=tuple(label for label in row.labels if label not in missing))


def _natural_order(label: str) -> tuple[float, str]:
    digits = label.strip().removeprefix("-").replace(".", "", 1)
    return (float(label) if digits.isascii() and digits.isdigit() else np.inf), label
