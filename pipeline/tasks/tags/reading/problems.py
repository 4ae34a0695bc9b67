"""What may be wrong with tags."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ....forms.predictions import end_to_end
from ....messages import SentlabError, counted
from ....portable.text.spans import OUTSIDE, marks_spans
from ....user_files.accounting import Problem, some
from ....user_files.labelled import LabelledFile
from ....user_files.reading import OwnCorpus
from ....user_files.records import Record
from ..form import Tags
from .tag_columns import unprefixed


def require_prefixes(files: Sequence[LabelledFile], known: Collection[str] = (), merged: Collection[str] = ()) -> None:
    """Refuse a tag such as PER among B-PER and I-PER, which would turn a task of spans into one of single words.

    `known` are the tags of training. They alone decide whether spans are scored.
    """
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


def tag_problems(own: OwnCorpus, form: Tags) -> Iterator[Problem]:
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
            f"{own.place(row, word - ends[row] + lengths[row])} ({form.classes[tags[word]]})"
            for row, word in zip(rows, words, strict=True)
        ]
        what = f"{counted(len(words), 'span')} not begun or ended as the others are: {some(places)}."
        cure = "As in the CoNLL scorer, a tag that cannot continue a span starts a new one; correct any mistakes."
        yield Problem("ill-formed tags", len(np.unique(rows)), what, cure)
    if own.source.is_raw_text:
        yield from rows_with_no_span(own.rows)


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


def rows_with_no_span(rows: list[Record]) -> Iterator[Problem]:
    if 2 * (bare := sum(set(row.labels) == {OUTSIDE} for row in rows)) > len(rows):
        cure = "They are kept, as texts with nothing to find; delete any that nobody has labelled yet."
        yield Problem("rows with no span", bare, f"{bare:,} of the {len(rows):,} texts have no span.", cure)
