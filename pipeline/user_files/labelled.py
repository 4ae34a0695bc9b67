"""One labelled file: its rows, and an account of every line that is not one."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..forms.base import LABEL, LM, MULTI_LABEL, SEQ2SEQ, TAGS
from ..messages import SentlabError
from ..portable.text.spans import marks_spans
from ..portable.text.tokens import as_word
from ..tasks.tags.reading.spans import Places, spans_marked, split_at_edges, tags_of
from ..tasks.tags.reading.tag_columns import in_bio, unprefixed
from .columns import NoLabels, ReadOptions
from .formats.sizes import checked_length, with_progress
from .labels import (
    FASTTEXT_PREFIX,
    are_measurements,
    canonical,
    is_number,
    labels_in,
    list_in,
    loosely,
    may_be_missing,
    missing_among,
)
from .opening import open_records
from .records import (
    AMONG_LABELS,
    EMPTY,
    MISSING_LABEL,
    NO_LABEL,
    NO_TARGET,
    NO_TEXT,
    SPLIT_WORD,
    Record,
    Records,
    no_class,
    require_file,
    several_labels,
)

MOST_CLASSES = 1000
_IF_JOINED = (
    ", if it holds texts to be written give it as --target, and if a cell lists several labels, give --task multi-label"
)
_SPREADSHEET_ERRORS = {
    "#N/A",
    "#NAME?",
    "#VALUE!",
    "#REF!",
    "#DIV/0!",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#ERROR!",
}
# Competitions put these in place of the labels that they withhold.
_PLACEHOLDERS = {"-1", "?", "-", "na", "n/a", "nan", "none", "null", "unknown"}


@dataclass(frozen=True)
class LabelledFile:
    path: Path
    source: Records
    rows: list[Record]
    left_out: dict[str, list[str]]  # places, by what is wrong there

    @property
    def remembered(self) -> dict[str, str]:
        return (self.source.columns.remembered if self.source.columns else {}) | dict(self.source.layout)

    @property
    def labels(self) -> set[str]:
        return {label for row in self.rows for label in row.labels}

    @property
    def names_by_number(self) -> dict[str, str]:
        """Return the class names that the file has for its labels' numbers, if any."""
        table, columns = self.source.table, self.source.columns
        names = table.class_names.get(columns.by_role.get("label", ""), []) if table and columns else []
        return {str(number): name for number, name in enumerate(names)}

    def spell_as(self, classes: set[str]) -> None:
        """Spell the labels as a model does. It may know a class by its number, in another case, or by 1.0 for 1."""
        known = {spelt(label): label for spelt in (loosely, canonical) for label in sorted(classes)}
        if classes.isdisjoint(self.names_by_number.values()):
            known |= {name: known[number] for number, name in self.names_by_number.items() if number in known}
        for label in self.labels - classes:
            known[label] = known.get(label) or known.get(canonical(label)) or known.get(loosely(label), label)
        self.respell({label: known[label] for label in self.labels - classes})

    def respell(self, spellings: Mapping[str, str]) -> None:
        if changed := {old: new for old, new in spellings.items() if old != new}:
            self.rows[:] = [_respelt(row, changed) for row in self.rows]

    def cut_by(self, cut: Callable[[str], Places]) -> "LabelledFile":
        """Return the file with its texts, if they came with spans, cut into the words that a model would read."""
        rows, doubts = list(self.rows), self.source.account.doubts
        for number, row in enumerate(rows):
            if row.word_places:
                spans, whole = spans_marked(row.word_places, row.labels), cut(row.text)
                if (places := split_at_edges(whole, spans)) != whole and row.place not in doubts[SPLIT_WORD]:
                    doubts[SPLIT_WORD].append(row.place)
                words, tags = [as_word(row.text[a:b]) for a, b in places], tuple(tags_of(row.text, places, spans))
                rows[number] = row._replace(tokens=words, listed=tags, word_places=places)
        return replace(self, rows=rows)


def _respelt(row: Record, changed: Mapping[str, str]) -> Record:
    if row.listed is None:
        return row._replace(label=changed.get(row.label, row.label))
    return row._replace(listed=tuple(changed.get(label, label) for label in row.listed))


def read_labelled(path: Path, wanted: ReadOptions) -> LabelledFile:
    """Read a file. Raise SeveralLabels if a cell lists several, and the task is not multi-label."""
    require_file(path)
    length = checked_length(path)
    source, rows, labels = open_records(path, wanted), [], dict[str, str]()
    left_out, classes = source.account.left_out, set[str]()
    is_padded = source.table and not source.table.holds_objects
    for record in with_progress(source.rows, path, length):
        if is_padded and not record.text and not any(map(str.strip, record.cells or ())):
            source.account.lines[EMPTY] += 1
            continue
        if flaw := _flaw(record, source):
            left_out[flaw].append(record.place)
            continue
        if source.task == LABEL:
            if record.label not in labels:
                labels[record.label] = _only_label(record, path) if source.table else record.label
            label = labels[record.label]
            record = record._replace(label=label, flaw=None if label else NO_LABEL)
        else:
            record = (source.complete(record) if source.complete else record)._replace(label="")
        if record.flaw:
            left_out[record.flaw].append(record.place)
            continue
        rows.append(record)
        classes.update(record.labels)
        if len(classes) > MOST_CLASSES:
            _refuse_measurements(path, source, wanted, classes)
            raise SentlabError(
                f"{path} has over {MOST_CLASSES:,} labels, which is the limit; "
                "if that is the wrong column, name another with --label" + (_IF_JOINED if source.task == LABEL else "")
            )
    if source.task == LABEL and rows and _is_a_total(rows[-1], rows[:-1]):
        left_out["being a row of totals"].append(rows[-1].place)
        classes.remove(rows.pop().label)
    if source.task in (LABEL, MULTI_LABEL) and (missing := _missing(classes, source, wanted)):
        rows, classes = list(_without(missing, rows, source)), classes - missing
    if source.task == TAGS:
        rows = in_bio(rows, wanted.classes, source.account)
    _refuse_measurements(path, source, wanted, classes)
    reasons = "".join(f"; {len(places):,} left out for {flaw}" for flaw, places in left_out.items())
    if source.task in (LM, SEQ2SEQ):
        if not rows:
            raise (NoLabels if NO_TARGET in left_out else SentlabError)(f"{path} has no row that can be used{reasons}")
    elif not (classes and rows):
        kind = NoLabels if NO_LABEL in left_out or rows else SentlabError
        raise kind(f"{path} has no row with both a text and a label{reasons}")
    return LabelledFile(path, source, rows, dict(left_out))


def _is_a_total(last: Record, others: list[Record]) -> bool:
    is_named = last.text.strip(" :").casefold() in ("total", "totals", "grand total", "sum", "average")
    return is_named and is_number(last.label) and all(row.label != last.label for row in others)


def _missing(labels: set[str], source: Records, wanted: ReadOptions) -> set[str]:
    if wanted.keep_na:
        return set()
    declared = source.table.class_names.values() if source.table else ()
    known = set(map(loosely, wanted.classes.union(*declared)))
    missing = set(filter(may_be_missing, labels)) if wanted.classes else missing_among(labels)
    return {label for label in missing if loosely(label) not in known}


def _without(missing: set[str], rows: list[Record], source: Records) -> Iterator[Record]:
    for row in rows:
        if missing.isdisjoint(row.labels):
            yield row
        elif missing.issuperset(row.labels):
            source.account.left_out[MISSING_LABEL].append(row.place)
        else:
            source.account.doubts[AMONG_LABELS].append(row.place)
            yield row._replace(listed=tuple(label for label in row.labels if label not in missing))


def _refuse_measurements(path: Path, source: Records, wanted: ReadOptions, labels: set[str]) -> None:
    if wanted.task is None and source.task == LABEL and are_measurements(labels):
        column = f" in the column {source.columns.by_role['label']!r}" if source.columns else ""
        example = max(sorted(labels), key=len)
        raise SentlabError(
            f"{path}: the labels{column} are decimal numbers, such as {example[:40]!r}, and sentlab predicts classes, "
            "not numbers; round them to a few classes or name another column with --label, or give --task label if "
            "each is a class's code"
        )


def read_held_out(path: Path, wanted: ReadOptions) -> LabelledFile:
    """Read a file to score on. Raise NoLabels if its labels are withheld."""
    file = read_labelled(path, replace(wanted, task=wanted.task or LABEL))
    labels = set(map(canonical, file.labels))
    if not labels:
        return file  # its task has none
    are_ids = file.source.task == LABEL and len(labels) == len(file.rows) > 9
    is_withheld = {label.strip().lower() for label in labels} <= _PLACEHOLDERS or are_ids
    is_named = file.names_by_number and file.source.task == LABEL
    if is_withheld and labels.isdisjoint(map(canonical, wanted.classes)) and not is_named:
        first = next(row for row in file.rows if row.labels)
        raise NoLabels(
            f"{path} has no labels, only cells such as {first.labels[0][:40]!r} on {first.place}; "
            "`predict` can label it"
        )
    return file


def require_prefixes(files: Sequence[LabelledFile], known: Collection[str] = (), merged: Collection[str] = ()) -> None:
    """Refuse a tag such as PER among B-PER and I-PER, which would turn a task of spans into one of single words.

    `known` are the tags of training. They alone decide whether spans are scored.
    """
    if files[0].source.task != TAGS:
        return
    counts = Counter(tag for file in files for row in file.rows for tag in row.labels if tag not in merged)
    taught = [tag for tag in known if tag not in merged]
    has_spans = marks_spans(taught) if taught else True
    odd = {tag for tag in counts if marks_spans([*taught, tag]) != has_spans} if taught else unprefixed(counts)
    why = "among tags that mark spans; begin it with B- or I-, or write the capital letter O for a word in no span"
    if not has_spans:
        why = "though the tags of training mark no spans; use one scheme in both"
    for file, row in ((each, row) for each in files if odd for row in each.rows):
        for word, tag in enumerate(row.labels):
            if tag in odd:
                raise SentlabError(f"{file.path}, {row.place_of(word)} has the tag {tag[:40]!r} {why}")


def are_read_as_written(labels: list[str]) -> bool:
    """Say whether each of these labels would be a class of its own, under that name."""
    is_plain = all(label.strip() and not label.startswith(("[", "{", FASTTEXT_PREFIX)) for label in labels)
    is_plain = is_plain and not missing_among(labels) and not are_measurements(labels)
    return is_plain and _SPREADSHEET_ERRORS.isdisjoint(labels) and len(set(map(canonical, labels))) == len(labels)


def _flaw(record: Record, source: Records) -> str | None:
    columns = source.columns
    # Files that were joined each bring their header, and perhaps their byte order mark.
    cells = record.cells and [record.cells[0].strip('\ufeff"'), *record.cells[1:]]
    if columns and columns.has_header and cells == columns.names:
        return "repeating the header"
    if record.flaw:
        return record.flaw
    if not _SPREADSHEET_ERRORS.isdisjoint((record.text, record.pair, record.label, record.target)):
        return "holding a spreadsheet's error, such as #N/A"
    if not record.text.strip():
        return NO_TEXT
    if columns and "pair" in columns.places and not record.pair.strip():
        return "having no second text"
    if columns and "tree" in columns.places and not record.tree:
        return "having no tree"
    return None if record.label.strip() or source.task != LABEL else NO_LABEL


def _only_label(record: Record, path: Path) -> str:
    try:
        labels = labels_in(record.label)
    except ValueError:
        if (items := list_in(record.label)) and len(items) > 1 and all(isinstance(item, bool) for item in items):
            raise several_labels(path, record.place, len(items)) from None
        raise no_class(path, record) from None
    if len(labels) > 1:
        raise several_labels(path, record.place, len(labels))
    return "".join(labels)
