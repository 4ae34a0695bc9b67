"""What may be wrong with the rows of each task, though they can be read."""

from collections.abc import Iterator

import numpy as np

from ..corpora.corpus import POOL, TRAIN
from ..forms.base import LABEL, LM, MULTI_LABEL, SEQ2SEQ
from ..forms.predictions import end_to_end
from ..messages import counted
from ..portable.text.spans import OUTSIDE
from ..tasks.tags.form import Tags
from .accounting import Problem, some
from .files import title_of
from .formats.header import pair_among, plain_name
from .formats.tables import Sample
from .labelled import LabelledFile
from .reading import OwnCorpus
from .records import Record

_SELDOM = 50  # one row in so many
_WORDS_IN_A_PARAGRAPH, _UNEVEN = 100, 2.5


def task_problems(own: OwnCorpus) -> Iterator[Problem]:
    form = own.corpus.info.task_form
    if form.name == LABEL:
        yield from _unread_pair(own)
        return
    if form.name == LM:
        yield from _long_lines(own)
    if form.name == SEQ2SEQ:
        yield from _uneven_pairs(own)
    yield from _untaught(own)
    if form.name == MULTI_LABEL:
        yield from _label_counts(own)
    if isinstance(form, Tags):
        yield from _tag_problems(own, form)


def _place(own: OwnCorpus, row: int, word: int | None = None) -> str:
    for file in own.every_file:
        if row < len(file.rows):
            place = file.rows[row].place if word is None else file.rows[row].place_of(word)
            return f"{title_of(file.path)}, {place}" if len(own.every_file) > 1 else place
        row -= len(file.rows)
    raise IndexError(row)


def _long_lines(own: OwnCorpus) -> Iterator[Problem]:
    if (usual := int(np.median(own.corpus.targets)) - 1) > _WORDS_IN_A_PARAGRAPH:
        what = f"The usual line has {usual:,} tokens, and is learnt and written as one text."
        yield Problem("long lines", 0, what, "For a model of sentences, put each on its own line.")


def unevenness(own: OwnCorpus) -> np.ndarray:
    """Return how many times too long or too short each target is for its source, by the file's usual ratio."""
    # The constant spares short texts, whose ratios vary most.
    ratios = np.log([(len(row.target) + 10) / (len(row.text) + 10) for row in own.rows])
    return np.exp(np.abs(ratios - np.median(ratios)))


def uneven_rows(own: OwnCorpus) -> np.ndarray:
    """Return the rows whose target may belong to another source, the likeliest first."""
    factors = unevenness(own)
    order = np.argsort(-factors, kind="stable")
    return order[factors[order] > max(_UNEVEN, np.median(factors) ** 8)]


def _uneven_pairs(own: OwnCorpus) -> Iterator[Problem]:
    if 2 * (lists := sum(row.target.startswith(('["', "['")) for row in own.rows)) > len(own.rows):
        what, cure = (
            "The targets are lists, and are learnt with their brackets.",
            "If each item is a target, give it a row.",
        )
        yield Problem("listed targets", lists, what, cure)
    if rows := uneven_rows(own).tolist():
        places = some([_place(own, row) for row in rows])
        what = f"{counted(len(rows), 'row')} with a target of an odd length for its source: {places}."
        yield Problem("uneven pairs", len(rows), what, "They are kept; check that no line has slipped.")


def _unread_pair(own: OwnCorpus) -> Iterator[Problem]:
    columns = own.shards[TRAIN][0].source.columns
    if not columns or own.corpus.info.paired:
        return
    both = pair_among(list(map(plain_name, columns.names)))
    if both and columns.places.get("text") in both and _hold_texts(own.shards[TRAIN][0], both):
        read, other = (columns.names[place] for place in sorted(both, key=lambda at: at != columns.places["text"]))
        what = f"Only the column {read!r} is read, though {other!r} looks like a second text."
        yield Problem("unread pair", 0, what, "If the label is about both, name the second with --pair.")


def _hold_texts(file: LabelledFile, places: tuple[int, int]) -> bool:
    assert file.source.table
    values = Sample.of(file.source.table).values
    return all(any(" " in cell or not cell.isascii() for cell in values[place]) for place in places)


def _untaught(own: OwnCorpus) -> Iterator[Problem]:
    """Yield the labels or tags that only dev or test rows have."""
    corpus, form = own.corpus, own.corpus.info.task_form
    untaught = form.counts(corpus.targets[corpus.rows(TRAIN, POOL)]) == 0
    rows, classes = form.mentions(corpus.targets)
    noun, listed = "Tags" if isinstance(form, Tags) else "Labels", []
    for number in np.flatnonzero(untaught):
        first = int(np.argmax(classes == number))
        word = first - int(np.searchsorted(rows, rows[first])) if isinstance(form, Tags) else None
        listed.append(f"{form.classes[number]!r} ({_place(own, rows[first], word)})")
    if listed:
        what = f"{noun} occur in dev or test, but in no training row: {some(listed)}."
        cure = "They are scored, though no model can learn them; check their spelling, or add training rows."
        yield Problem("not in training", len(np.unique(rows[untaught[classes]])), what, cure)


def unmarked_rows(file: LabelledFile) -> Iterator[Problem]:
    """Yield the rows of a file to score on that nobody may have labelled yet."""
    if file.source.task == MULTI_LABEL:
        yield from _rows_with_no_label([row.place for row in file.rows if not row.labels])
    if file.source.is_raw_text:
        yield from _rows_with_no_span(file.rows)


def _rows_with_no_label(places: list[str]) -> Iterator[Problem]:
    if places:
        cure = "They are kept, as texts that no label fits; delete any that nobody has labelled yet."
        yield Problem(
            "rows with no label", len(places), f"{counted(len(places), 'row')} with no label: {some(places)}.", cure
        )


def _rows_with_no_span(rows: list[Record]) -> Iterator[Problem]:
    if 2 * (bare := sum(set(row.labels) == {OUTSIDE} for row in rows)) > len(rows):
        cure = "They are kept, as texts with nothing to find; delete any that nobody has labelled yet."
        yield Problem("rows with no span", bare, f"{bare:,} of the {len(rows):,} texts have no span.", cure)


def _label_counts(own: OwnCorpus) -> Iterator[Problem]:
    counts = own.corpus.targets.sum(axis=1)
    bare, several = np.flatnonzero(counts == 0).tolist(), np.flatnonzero(counts > 1).tolist()
    yield from _rows_with_no_label([_place(own, row) for row in bare])
    if not len(several) and not len(bare):
        cure = "If a text always has just one, give it in one column and leave out --task."
        yield Problem("one label each", 0, "Every row has exactly one label.", cure)
    elif not own.options.task and 0 < _SELDOM * len(several) <= len(counts):
        places = some([_place(own, row) for row in several])
        what = f"The task is taken to be multi-label because of only {counted(len(several), 'row')}: {places}."
        yield Problem("seldom several", len(several), what, "If a text should have one label, keep one there.")


def _tag_problems(own: OwnCorpus, form: Tags) -> Iterator[Problem]:
    if all(tag.isdecimal() for tag in form.classes):
        cure = "They are scored word by word. If they stand for tags such as B-PER, write those, to score spans."
        yield Problem("numbered tags", 0, "The tags are numbers.", cure)
    if not form.scheme:
        yield from _unread_spans(own, form)
        return
    tags, lengths = end_to_end(own.corpus.targets)
    if len(words := form.scheme.ill_formed(tags, lengths)):
        ends = np.cumsum(lengths)
        rows = np.searchsorted(ends, words, side="right")
        places = [
            f"{_place(own, row, word - ends[row] + lengths[row])} ({form.classes[tags[word]]})"
            for row, word in zip(rows, words, strict=True)
        ]
        what = f"{counted(len(words), 'span')} not begun or ended as the others are: {some(places)}."
        cure = "As in the CoNLL scorer, a tag that cannot continue a span starts a new one; correct any mistakes."
        yield Problem("ill-formed tags", len(np.unique(rows)), what, cure)
    if own.shards[TRAIN][0].source.is_raw_text:
        yield from _rows_with_no_span(own.rows)


def _unread_spans(own: OwnCorpus, form: Tags) -> Iterator[Problem]:
    counts = form.counts(own.corpus.targets)
    outside = sum(count for tag, count in zip(form.classes, counts, strict=True) if tag.upper() == OUTSIDE)
    others = [tag for tag in form.classes if tag.upper() != OUTSIDE]
    if others and 2 * outside > counts.sum():
        what = (
            f"Tags such as {others[0]!r} do not begin with B- or I-, so they are scored word by word, where finding "
            f"nothing scores {outside / counts.sum():.0%}."
        )
        yield Problem("unread spans", 0, what, "To score spans, write tags such as B-PER, I-PER and O, in capitals.")
