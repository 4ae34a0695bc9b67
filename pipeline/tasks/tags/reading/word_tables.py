"""A table with a word in each row, as a spreadsheet holds tags. An empty row or a new number ends a sentence."""

from collections.abc import Iterator
from itertools import islice

from ....forms.base import TAGS
from ....messages import SentlabError
from ....user_files.columns import Columns, ReadOptions
from ....user_files.formats.header import NAMES
from ....user_files.formats.rows import Table, TableRow
from ....user_files.formats.tables import Sample, even_rows
from ....user_files.records import CONTINUED, EMPTY, NO_WORD, Account, Record, Records, account_for_the_top
from .tag_columns import SENTENCE_NAMES, TAG_NAMES, WORD_NAMES, look_like_spans, require_sentence_ends, sentence

A_WORD_A_ROW = "with a word in each row"


def word_records(table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
    """Return the sentences of such a table, or None if it is some other kind."""
    asked = wanted.known_places(table, sample)
    word = asked.get("text", sample.named((*WORD_NAMES, NAMES["text"][0]), None if table.header else 0))
    if word is None or not sample.values[word] or 10 * sum(" " in w for w in sample.values[word]) > len(sample.body):
        return None
    marking = [place for place, cells in enumerate(sample.values) if look_like_spans(cells)]
    tag = asked.get("label", sample.named(TAG_NAMES, marking[-1] if marking else None))
    counter = sample.named(SENTENCE_NAMES, None)
    is_of_words = sample.names[word] in WORD_NAMES and counter is not None and sample.names[counter] != "sentence"
    if counter is not None and wanted.labelled and len(set(sample.values[counter])) == len(sample.body):
        is_of_words = False  # no sentence has two words, so this is a list of words with a label each
    if wanted.labelled and wanted.task == TAGS and tag is None and not table.header:
        tag = table.width - 1
    if not wanted.labelled:
        if not is_of_words:
            return None
        tag = None
    elif tag in (None, word) or not (tag in marking or is_of_words or wanted.task == TAGS):
        return None
    places = {"text": word, "label": tag, "sentence": counter, "group": asked.get("group")}
    columns = Columns(table.names, {role: at for role, at in places.items() if at is not None}, bool(table.header))
    if len(first := list(islice(_sentences(table, columns, Account()), 2))) == 1:
        require_sentence_ends(table.path, len(first[0]))
    account = Account()
    form = f"{table.form}, {A_WORD_A_ROW}"
    return Records(str(table.path), form, _records(table, columns, account), columns, account, table, TAGS)


def _sentences(table: Table, columns: Columns, account: Account) -> Iterator[list[TableRow]]:
    counter, current = columns.places.get("sentence"), ""
    rows: list[TableRow] = []
    for row in even_rows(table):
        account.lines[CONTINUED] += row.lines - 1
        # Some files give a sentence's number only beside its first word.
        number = current if row.is_blank or counter is None else row.cells[counter].strip() or current
        if rows and (row.is_blank or number != current):
            yield rows
            rows = []
        current = number
        if row.is_blank:
            account.lines[EMPTY] += 1
        elif not row.cells[columns.places["text"]].strip():
            account.left_out[NO_WORD].append(row.place)
        else:
            rows.append(row)
    if rows:
        yield rows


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
