"""A table with a sentence in each row: its words and their tags, or its text and the spans in it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from pathlib import Path
from typing import Any

from ....messages import SentlabError, counted
from ....portable.text.tokens import AS_SPACED, CASED, as_word
from ....user_files.columns import Columns, ReadOptions, undecided
from ....user_files.formats.header import NAMES, plain_name
from ....user_files.formats.labelling_tools import ONE_SPAN_JUDGED
from ....user_files.formats.rows import Doubt, Table
from ....user_files.formats.tables import Sample, even_rows
from ....user_files.formats.word_rows import WORD_NAMES
from ....user_files.labels import list_in
from ....user_files.records import NO_LABEL, NO_TEXT, Account, Record, Records, table_records
from .offsets import SpannedText, counts_utf_16
from .spans import given_places, span_of
from .tag_columns import TAG_NAMES, look_like_bio

Lists = dict[int, list[list[Any]]]  # the cells of each column that holds lists

_SPAN_NAMES = ("spans", "entities", "ents")
_CELLS_LOOKED_AT = 100
_WRAPPED = re.compile(r"""\{["']entities["']: *(\[.*\])\}""", re.DOTALL)
_EMPTY_TOKEN = Doubt("empty token", "an empty token is dropped, with its tag", "The rest of the sentence is used.")
_UTF_16 = Doubt(
    "UTF-16", "spans are read in UTF-16 units, in which an emoji counts twice", "A model's answers count it once."
)
_UNKNOWN_UNIT = "having spans that may count UTF-16 units or characters"
_CURES = {
    ONE_SPAN_JUDGED: "They say nothing of their other words; label whole texts with ner.correct or ner.manual.",
    _UNKNOWN_UNIT: "The two differ after an emoji; give some of these spans their `text`, which settles it.",
}


def tag_records(table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
    """Return the rows of such a table, or None if it is some other kind."""
    lists, known = _list_columns(sample), wanted.known_places(table, sample)
    if not wanted.labelled:
        words = known.get("text") if wanted.text else _word_column(sample, lists, known)
        if words is None or words not in lists:
            return None
        source = table_records(table, Columns(table.names, {"text": words}, bool(table.header)))
        rows = (_with_words(table.path, record, _items(record.text)) for record in source.rows)
        return replace(source, rows=rows)
    if wanted.task is None and "label" not in known and _labels_whole_texts(table, sample, lists):
        return None
    if (spans := _span_column(table, sample, lists, known, wanted)) is not None:
        return _with_spans(table, sample, lists, wanted, spans)
    if (places := _words_and_tags(table, sample, lists, known, wanted)) is None:
        return None
    source = table_records(table, Columns(table.names, known | places, bool(table.header)))
    return replace(source, complete=partial(_with_tags, table.path, source.account))


def _list_columns(sample: Sample) -> Lists:
    lists = {}
    for place, cells in enumerate(sample.values):
        # Most texts may have no span, so empty lists are looked at last.
        found = [_list_in(cell) for cell in sorted(cells, key=lambda cell: cell == "[]")[:_CELLS_LOOKED_AT]]
        if 2 * found.count(None) < len(found):
            lists[place] = [items for items in found if items is not None]
    return lists


def _list_in(cell: str) -> list[Any] | None:
    """Return the list in a cell, which spaCy's training examples wrap as {"entities": [...]}."""
    wrapped = _WRAPPED.fullmatch(cell.strip())
    return list_in(wrapped[1] if wrapped else cell)


def _holds(lists: Lists, place: int | None, fits: Callable[[Any], object]) -> bool:
    """Say whether a column holds lists, and most of their items fit."""
    items = [item for items in lists.get(-1 if place is None else place, ()) for item in items]
    return 2 * sum(bool(fits(item)) for item in items) > len(items)


def _is_plain(item: Any) -> bool:
    return isinstance(item, str | int | float)


def _labels_whole_texts(table: Table, sample: Sample, lists: Lists) -> bool:
    """Say whether a column is named as the label of a whole text. It wins over any tags or spans beside it."""
    names = {*NAMES["label"], *map(plain_name, table.questions)}
    for place in (place for place, name in enumerate(sample.names) if name in names):
        cells = [cell for cell in sample.values[place] if cell not in ("[]", "{}")]
        if place in lists:
            is_whole = _holds(lists, place, _is_plain) and max(map(len, lists[place])) == 1
        else:
            is_whole = bool(cells) and not (look_like_bio(" ".join(cells).split()) and any(" " in c for c in cells))
        if is_whole:
            return True
    return False


def _span_column(table: Table, sample: Sample, lists: Lists, known: dict[str, int], wanted: ReadOptions) -> int | None:
    found = [place for place in lists if _holds(lists, place, span_of) and sample.names[place] not in WORD_NAMES]
    if not found and wanted.task:  # the first rows may have no span at all
        empty = [place for place in range(table.width) if set(sample.values[place]) <= {"[]"}]
        found = [at for at in empty if sample.names[at] in (*_SPAN_NAMES, *TAG_NAMES) or at == known.get("label")]
    if "label" in known:
        return known["label"] if known["label"] in found else None
    if len(found) > 1:
        found = [place for place in found if sample.names[place] in (*_SPAN_NAMES, *TAG_NAMES)] or found
    if len(found) > 1:
        raise undecided("label", table, sample.body)
    return found[0] if found else None


def _word_column(sample: Sample, lists: Lists, known: dict[str, int]) -> int | None:
    named = (known.get("text"), sample.named(WORD_NAMES, None), sample.named(NAMES["text"], None))
    return next((place for place in named if _holds(lists, place, _is_plain)), None)


def _words_and_tags(
    table: Table, sample: Sample, lists: Lists, known: dict[str, int], wanted: ReadOptions
) -> dict[str, int] | None:
    words = known["text"] if wanted.text else _word_column(sample, lists, known)
    if words is None:
        words = known.get("text", sample.named((*WORD_NAMES, *NAMES["text"]), None))
    if words is None or not sample.body:
        return None
    rows = sample.body[:_CELLS_LOOKED_AT]
    lengths = [len(_items(cells[words])) for cells in rows]

    def holds_tags(place: int) -> bool:
        if place == words or (place in lists and not _holds(lists, place, _is_plain)):
            return False
        tags = [_items(cells[place]) for cells in rows]
        if max(lengths) > 1 and max(map(len, tags)) > 1 and look_like_bio([str(tag) for of in tags for tag in of]):
            return True
        is_aligned = 2 * sum(len(of) == length > 0 for of, length in zip(tags, lengths, strict=True)) > len(rows)
        is_named = sample.names[place] in TAG_NAMES or place == known.get("label")
        if words in lists and place in lists:
            # Beside a text, a list of words may be a mere aid, and the other list the text's several labels.
            return is_aligned or (is_named and (bool(wanted.task) or sample.named(NAMES["text"], words) == words))
        return bool(wanted.task) and (is_named or place in lists) and max(lengths) > 1 and max(map(len, tags)) > 1

    found = list(filter(holds_tags, [known["label"]] if "label" in known else range(table.width)))
    if not found or (wanted.not_labels >= {sample.names[place] for place in found}):
        return None
    named = [place for name in TAG_NAMES for place in found if sample.names[place] == name]
    if len(found) > 1 and not named:
        raise undecided("label", table, sample.body)
    return {"text": words, "label": (named or found)[0]}


def _items(cell: str) -> list[Any]:
    """Return the items of a list, or the words of a text."""
    return cell.split() if (items := list_in(cell)) is None else items


def _strings(path: Path, record: Record, items: list[Any], what: str) -> list[str]:
    for number, item in enumerate(items, 1):
        if not _is_plain(item) or item == "" or (what == "tag" and not str(item).strip()):
            raise SentlabError(f"{path}, {record.place}: {what} {number} is {item!r:.40}; give each {what} as a text")
    return list(map(str, items))


def _with_words(path: Path, record: Record, given: list[Any]) -> Record:
    words = list(map(as_word, _strings(path, record, given, "token")))
    return record._replace(text=" ".join(words), tokens=words)


def _with_tags(path: Path, account: Account, record: Record) -> Record:
    given, listed = _items(record.text), _items(record.label)
    if "" in given and len(given) == len(listed):
        account.doubts[_EMPTY_TOKEN].append(record.place)
        kept = [word != "" for word in given]
        given, listed = list(compress(given, kept)), list(compress(listed, kept))
    record, tags = _with_words(path, record, given), _strings(path, record, listed, "tag")
    words = len(record.tokens or ())
    if not record.label.strip() or not (words or tags):
        return record._replace(flaw=NO_LABEL if words else NO_TEXT)
    if len(tags) != words:
        raise SentlabError(
            f"{path}, {record.place} has {counted(words, 'token')} but {counted(len(tags), 'tag')}; "
            "give each token one tag"
        )
    return record._replace(listed=tuple(tag.strip() for tag in tags))


def _with_spans(table: Table, sample: Sample, lists: Lists, wanted: ReadOptions, spans: int) -> Records:
    columns = wanted.find(table, settled={"label": spans})
    if _holds(lists, columns.places["text"], _is_plain):
        raise SentlabError(
            f"{table.path} has spans beside lists of tokens, but spans count the characters of a text; "
            "give the text, or a list of `tags` with one for each token"
        )
    tokens = sample.named(("tokens",), None)
    tokeniser = AS_SPACED if wanted.tokenised else CASED

    def marked(cells: list[str]) -> SpannedText:
        given = None if tokens is None else list_in(cells[tokens])
        return SpannedText(cells[columns.places["text"]], _list_in(cells[spans]) or [], given or [])

    def complete(record: Record) -> Record:
        items = _list_in(record.label) if record.label.strip() else []
        if odd := [record.label] if items is None else [item for item in items if not span_of(item)]:
            raise SentlabError(
                f"{table.path}, {record.place}: {odd[0]!s:.60} is no span; give a list of [start, end, label], "
                "or of objects with those keys and one label each"
            )
        row = marked(record.cells or [])
        is_moved = row.is_moved_by_unit
        is_utf_16 = row.has_wide_letters and in_utf_16()
        row = row.from_utf_16() if is_utf_16 else row
        try:
            places, tags = row.tagged(tokeniser)
        except ValueError as error:
            unit = "UTF-16 units, as its other rows do" if is_utf_16 else "characters, not UTF-16 units"
            note = f". The text has an emoji or the like, and was taken to count {unit}" if is_moved else ""
            raise SentlabError(f"{table.path}, {record.place}: {error}{note}") from None
        if is_moved and is_utf_16 is None:
            return record._replace(flaw=_UNKNOWN_UNIT)
        if is_moved and is_utf_16:
            source.account.doubts[_UTF_16].append(record.place)
        words, is_settled = [as_word(row.text[start:end]) for start, end in places], given_places(row.tokens, row.text)
        record = record._replace(tokens=words, listed=tuple(tags), word_places=() if is_settled else places)
        return record._replace(flaw=None if words else NO_TEXT)

    in_utf_16 = cache(lambda: counts_utf_16(lambda: (marked(r.cells) for r in even_rows(table) if r.cells), tokeniser))
    source = table_records(table, columns)
    source.account.cures |= _CURES
    is_cut = tokens is not None and any('"start"' in cell for cell in sample.values[tokens])
    return replace(source, complete=complete, is_raw_text=not is_cut)
