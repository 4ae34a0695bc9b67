"""A table with a word in each row, as a spreadsheet holds tags. An empty row or a new number ends a sentence."""

from collections.abc import Iterator
from itertools import islice

from ....messages import SentlabError
from ....user_files.columns import Columns, ReadOptions
from ....user_files.formats.header import NAMES
from ....user_files.formats.rows import Table, TableRow
from ....user_files.formats.tables import Sample, even_rows
from ....user_files.formats.word_rows import SENTENCE_NAMES, WORD_NAMES, are_words, sentences_among
from ....user_files.records import CONTINUED, EMPTY, Account, Record, Records, account_for_the_top
from .tag_columns import NO_WORD, TAG_NAMES, look_like_spans, require_sentence_ends, sentence


def word_records(table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
    """Return the sentences of such a table, or None if it is some other kind."""
    asked = wanted.known_places(table, sample)
    word = asked.get("text", sample.named((*WORD_NAMES, NAMES["text"][0]), None if table.header else 0))
    if word is None or not sample.values[word] or not are_words(sample.values[word], len(sample.body)):
        return None
    marking = [place for place, cells in enumerate(sample.values) if look_like_spans(cells)]
    tag = asked.get("label", sample.named(TAG_NAMES, marking[-1] if marking else None))
    counter = sample.named(SENTENCE_NAMES, None)
    is_of_words = sample.names[word] in WORD_NAMES and counter is not None and sample.names[counter] != "sentence"
    if counter is not None and wanted.labelled and len(set(sample.values[counter])) == len(sample.body):
        is_of_words = False  # no sentence has two words, so this is a list of words with a label each
    if wanted.labelled and wanted.task and tag is None and not table.header:
        tag = table.width - 1
    if not wanted.labelled:
        if not is_of_words:
            return None
        tag = None
    elif tag in (None, word) or not (tag in marking or is_of_words or wanted.task):
        return None
    places = {"text": word, "label": tag, "sentence": counter, "group": asked.get("group")}
    columns = Columns(table.names, {role: at for role, at in places.items() if at is not None}, bool(table.header))
    if len(first := list(islice(_sentences(table, columns, Account()), 2))) == 1:
        require_sentence_ends(table.path, len(first[0]))
    account = Account()
    form = f"{table.form}, with a word in each row"
    return Records(
        str(table.path), form, _records(table, columns, account), columns, account, table, has_word_lines=True
    )


def _sentences(table: Table, columns: Columns, account: Account) -> Iterator[list[TableRow]]:
    word, counter = columns.places["text"], columns.places.get("sentence")

    def number_of(row: TableRow) -> str | None:
        account.lines[CONTINUED] += row.lines - 1
        if row.is_blank:
            account.lines[EMPTY] += 1
            return None
        return "" if counter is None else row.cells[counter].strip()

    for rows in sentences_among(even_rows(table), number_of):
        if wordless := [row.place for row in rows if not row.cells[word].strip()]:
            account.left_out[NO_WORD] += wordless
        if len(wordless) < len(rows):
            yield [row for row in rows if row.cells[word].strip()]


def _records(table: Table, columns: Columns, account: Account) -> Iterator[Record]:
    def cells(rows: list[TableRow], role: str, what: str) -> list[str]:
        found = [row.cells[columns.places[role]].strip() for row in rows] if role in columns.places else []
        if "" in found:
            raise SentlabError(
                f"{table.path}, {rows[found.index('')].place} has no {what}; fill it in, or delete the row"
            )
        return found

    account_for_the_top(table, account)
    for rows in _sentences(table, columns, account):
        account.lines[CONTINUED] += len(rows) - 1
        lines = [int(row.place.rpartition(" ")[2]) for row in rows]
        record = sentence(table.path, table.unit, lines, cells(rows, "text", "word"), cells(rows, "label", "tag"))
        group = rows[0].cells[columns.places["group"]].strip() if "group" in columns.places else ""
        yield record._replace(group=group, cells=rows[0].cells)
