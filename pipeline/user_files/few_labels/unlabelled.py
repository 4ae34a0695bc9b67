"""Texts with no label: those of `--unlabelled`, and the rows of a training file that have none."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from pathlib import Path

from ...corpora.corpus import DEV, TEST
from ...messages import SentlabError, counted, option
from ..accounting import Problem, reading_problems, some
from ..columns import ReadOptions, Undecided, inputs_among, remembered_inputs
from ..files import title_of
from ..formats.header import NAMES, plain_name
from ..formats.sizes import with_progress
from ..labelled import LabelledFile, filled
from ..opening import open_records
from ..records import NO_LABEL, NO_TEXT, UNLABELLED_ROW, Record, Records
from ..together.grouping import repeat_any_text
from ..together.spare import title_of_column
from ..together.split_column import splits_of_bare_rows
from .sampling import MOST_TEXTS, Drawn, draw

UNREAD = ("unread columns", "ignored labels")  # the kinds of problem about what else an unlabelled file has


@dataclass(frozen=True)
class Unlabelled:
    drawn: Drawn
    sources: list[str]  # the rows that each file gave, in words
    columns: dict[str, str]  # of the unlabelled file, as a saved model remembers them
    unread_columns: list[str]  # of that file
    of_its_file: list[Problem]
    has_bare_rows: bool  # of a training file
    near_copies: int = 0  # of tested rows, that were taken out of the sample

    @property
    def texts(self) -> list[str]:
        return self.drawn.texts

    def apart_from(self, tested: Sequence[str]) -> "Unlabelled":
        """Return the sample without the near-copies of these texts."""
        if not (self.texts and tested):
            return self
        repeats = repeat_any_text(self.texts, tested)
        drawn = self.drawn._replace(texts=list(compress(self.texts, ~repeats)))
        return replace(self, drawn=drawn, near_copies=int(repeats.sum()))

    def problems(self, has_test_rows: bool = False) -> Iterator[Problem]:
        """Unless it `has_test_rows`, the labelled rows are those that are tested."""
        yield from self.of_its_file
        drawn, overlap = self.drawn, self.drawn.tested + self.near_copies
        others = drawn.rows - drawn.labelled - overlap - len(self.texts)
        left_out = {
            "with a labelled row's text": drawn.labelled,
            "that overlap the scored rows": overlap,
            "that repeat another, or are not in the sample" if drawn.is_a_sample else "that repeat another": others,
        }
        what = f"It keeps {counted(len(self.texts), 'unlabelled text')}, from {' and '.join(self.sources)}."
        why = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items() if count)
        cure = "If some were meant to have a label, fill it in." if self.has_bare_rows else "That does no harm."
        if drawn.is_a_sample:
            cure = f"Those that are kept are a random sample, since {MOST_TEXTS:,} is the limit."
        if why or self.has_bare_rows:  # or there is nothing to add to their count
            yield Problem("unlabelled rows", drawn.rows, f"{what} Left out: {why}." if why else what, cure)
        if overlap:
            rows = "a test or dev row" if has_test_rows else "a row that the score is from"
            near = f"{self.near_copies:,} {'of the sample ' * drawn.is_a_sample}a near-copy"
            what = (
                f"Unlabelled rows overlap those that are scored: {drawn.tested:,} have the text of {rows}, and {near}."
            )
            yield Problem("unlabelled overlap", overlap, what, "They are left out, so that the score is for new texts.")


def bare_rows(files: Sequence[LabelledFile]) -> dict[str, list[Record]]:
    """Return each training file's rows that have no label, which its account then no longer leaves out."""
    found = {}
    for file in (file for file in files if file.source.account.bare):
        account, splits = file.source.account, splits_of_bare_rows(file)
        if rows := [row for row, split in zip(account.bare, splits, strict=True) if split not in (DEV, TEST)]:
            found[title_of(file.path)], account.lines[UNLABELLED_ROW] = rows, len(rows)
            places = {row.place for row in rows}
            if rest := [place for place in account.left_out.pop(NO_LABEL) if place not in places]:
                account.left_out[NO_LABEL] = rest
    return found


def read_unlabelled(
    path: Path | None,
    wanted: ReadOptions,
    bare: dict[str, list[Record]],
    labelled: Iterable[str] = (),
    tested: Iterable[str] = (),
) -> Unlabelled:
    """Sample the file's texts and the `bare` rows together. `wanted.trained_on` has the training file's columns."""
    source = _opened(path, replace(wanted, labelled=False, paired=False)) if path else None
    sources = [
        f"{counted(len(its), 'row')} of {title} with no label ({some([row.place for row in its])})"
        for title, its in bare.items()
    ]
    has_labels = False
    label = _place_of_labels(source, wanted) if source else None

    def texts_of(path: Path, source: Records) -> Iterator[str]:
        nonlocal has_labels
        for row in filled(with_progress(source.rows, path, 0), source):
            has_labels = has_labels or bool(row.labels or (label is not None and (row.cells or [])[label].strip()))
            yield row.text.strip()

    own = (row.text.strip() for its in bare.values() for row in its)
    drawn = draw(chain(own, texts_of(path, source) if path and source else ()), labelled, tested)
    if not (path and source):
        return Unlabelled(drawn, sources, {}, [], [], True)
    if not (count := drawn.rows - sum(map(len, bare.values()))):
        raise SentlabError(f"{path} has no texts{source.account.reasons}; give {option('unlabelled')} a file of some")
    source.account.cures[NO_TEXT] = "They do no harm."
    problems, columns, title = list(reading_problems(path, source)), source.columns, title_of(path)
    unread = [at for at in range(len(columns.names)) if at not in columns.used] if columns else []
    names = [title_of_column(columns, at) for at in unread] if columns else []
    if has_labels or names:
        read = " and ".join(repr(title_of_column(columns, at)) for at in columns.texts) if columns else ""
        what = (
            f"{title}: only the texts{f' in {read}' * bool(read)} are read{', and its labels are ignored' * has_labels}"
        )
        what += f"; it also has {', '.join(map(repr, names))}." if names else "."
        cure = "To learn from the labels, put those rows in the training file." if has_labels else "That does no harm."
        problems.append(Problem(UNREAD[has_labels], 0, what, cure))
    sources.append(f"{counted(count, 'row')} of {title}")
    return Unlabelled(
        drawn, sources, (columns.remembered if columns else {}) | source.layout, names, problems, bool(bare)
    )


def _opened(path: Path, wanted: ReadOptions) -> Records:
    """Its rows need no features. One column will do for several texts, which are joined anyway."""
    texts = [column for column in inputs_among(wanted.trained_on) if column.kind == "text"]
    one_text = {role: name for role, name in wanted.trained_on.items() if role == "text"}
    try:
        return open_records(
            path, replace(wanted, trained_on=one_text | (remembered_inputs(texts) if texts[1:] else {}))
        )
    except SentlabError as error:
        if texts[1:] and (source := _as_one_text(path, wanted)):
            return source
        if one_text and isinstance(error, Undecided):  # the flag that it asks for is the training file's
            cure = f"name it {one_text['text']!r}, as in the training file, or save it alone"
            raise SentlabError(f"{path} has no column that is clearly the text; {cure}") from None
        raise


def _as_one_text(path: Path, wanted: ReadOptions) -> Records | None:
    try:
        source = open_records(path, replace(wanted, trained_on={}))
    except SentlabError:
        return None
    return source if not source.table or source.table.width == 1 else None


def _place_of_labels(source: Records, wanted: ReadOptions) -> int | None:
    columns = source.columns
    if not columns:
        return None
    names = (plain_name(wanted.trained_on.get("label", "label")), *NAMES["label"])
    keys = list(map(plain_name, columns.keys))
    return next((keys.index(name) for name in names if name in keys and keys.index(name) not in columns.used), None)
