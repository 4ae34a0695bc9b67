"""A user's CoNLL or CoNLL-U file: how it is told from a table, and which of its columns are read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path

from ....messages import SentlabError, option
from ....portable.text.spans import OUTSIDE, marks_spans
from ....portable.text.tokens import any_script_tokens
from ....user_files.columns import Columns, ReadOptions
from ....user_files.files import CONLL
from ....user_files.formats.header import NAMES, plain_name
from ....user_files.formats.rows import Doubt
from ....user_files.formats.text_files import file_lines, suffix_of
from ....user_files.formats.word_rows import WORD_NAMES, are_words
from ....user_files.labels import FASTTEXT_PREFIX
from ....user_files.records import CONTINUED, EMPTY, HEADER, Account, Record, Records
from . import conll
from .tag_columns import NO_WORD, TAG_NAMES, look_like_bio, look_like_spans, require_sentence_ends, sentence

Cells = list[list[str]]  # of some lines

_LINES_LOOKED_AT = 2000
_LONGEST_USUAL_SENTENCE = 100
_FEW_WORDS = 40  # too few for most tags to come twice
_MOST_PIECES_OF_A_WORD = 4  # on average; a Chinese character is a piece
_MISC, _KEYS_OF_SPANS = "misc", ("name", "ne", "ner")
_NUMBER = re.compile(r"\d+(?:[-.]\d+)?")
_INNER_DELIMITER = re.compile(r"[,;|]\s*\w")


def conll_records(path: Path, wanted: ReadOptions) -> Records | None:
    """Return the sentences of a CoNLL file, or None if it is some other kind of file."""
    top = list(islice(file_lines(path, wanted.encoding), _LINES_LOOKED_AT))
    layout = conll.Dialect.of(top)
    lines = [layout.cells(line) for line in top if not conll.is_aside(line, layout.is_numbered)]
    header = next(filter(None, lines), [])
    if _is_a_header(header, layout.width):
        lines.remove(header)
    else:
        header = []
    blocks = [list(block) for is_filled, block in groupby(lines, bool) if is_filled]
    if not blocks or not _is_conll(path, layout, header, blocks, wanted):
        return None
    if wanted.group:
        raise SentlabError(
            f"{path} has a word on each line, and no column that groups its sentences; leave out {option('group')}"
        )
    rows, account = [cells for cells in chain(*blocks) if len(cells) == layout.width], Account()
    key = _key_of_spans([cells[-1] for cells in rows], wanted) if layout.is_conllu and wanted.labelled else None
    if key and not (wanted.label or wanted.trained_on):
        cure = f"For parts of speech, give {option('label', 'upos')}."
        doubt = Doubt("tags in misc", "the spans there are read as the tags", cure)
        account.doubts[doubt].append(f"{key!r} in the column {_MISC!r}")
    columns = _columns(path, layout, header, rows, replace(wanted, label=_MISC) if key else wanted)
    if len(blocks) == 1:
        require_sentence_ends(path, len(rows))
    if wanted.labelled and not wanted.label and not layout.is_conllu:
        marking = [place for place in range(layout.width) if look_like_bio([cells[place] for cells in rows])]
        if marking and columns.places["label"] not in marking:
            cure = f"To read it, give its number as {option('label')}."
            doubt = Doubt("other tags", "it has tags that mark spans, but another column is read", cure)
            account.doubts[doubt].append(f"column {marking[-1] + 1}")
    records = _records(path, wanted, layout, columns, header, key, account)
    form = "CoNLL-U" if layout.is_conllu else "CoNLL columns"
    return Records(str(path), form, records, columns, account, has_word_lines=True)


def _key_of_spans(cells: list[str], wanted: ReadOptions) -> str | None:
    """Return the key under which CoNLL-U's last column has spans, as in name=B-PER, unless other tags are wanted."""
    asked = plain_name(wanted.label or wanted.trained_on.get("label", _MISC))
    if wanted.classes and not marks_spans(list(wanted.classes)):
        return None
    for key in dict.fromkeys(key for cell in cells for key in _entries(cell)):
        tags = [_entries(cell).get(key, OUTSIDE) for cell in cells]
        # Any key that few words have would pass for bare tags.
        is_meant = key.lower() in _KEYS_OF_SPANS or look_like_bio([tag for tag in tags if tag != OUTSIDE])
        if is_meant and asked in (_MISC, str(len(conll.CONLLU_COLUMNS)), plain_name(key)) and look_like_spans(tags):
            return key
    return None


def _entries(cell: str) -> dict[str, str]:
    return {key: value for key, _, value in (entry.partition("=") for entry in cell.split("|")) if value}


def _is_a_header(cells: list[str], width: int) -> bool:
    names = set(map(plain_name, cells))
    return len(cells) == width and bool(names & {*WORD_NAMES, *NAMES["text"]}) and bool(names & {*TAG_NAMES})


def _is_conll(path: Path, layout: conll.Dialect, header: list[str], blocks: list[Cells], wanted: ReadOptions) -> bool:
    lines = list(chain(*blocks))
    rows = [cells for cells in lines if len(cells) == layout.width]
    if not rows or (len(blocks) == 1 and any(plain_name(name).startswith("sent") for name in header)):
        return False  # a table, in which a column numbers the sentences
    if suffix_of(path) in CONLL:
        return True
    word = _word_place(rows)
    is_of_words = are_words((cells[word] for cells in rows), len(rows))
    if not is_of_words or 3 * len(rows) < 2 * len(lines) or _is_another_format(rows, layout):
        return False
    has_sentences = len(blocks) > 1 and 1.5 <= len(lines) / len(blocks) <= _LONGEST_USUAL_SENTENCE
    if layout.width == 1:
        # In some scripts, a whole sentence has no space.
        pieces = sum(len(any_script_tokens(cells[0])) for cells in rows)
        return has_sentences and bool(wanted.task) and pieces <= _MOST_PIECES_OF_A_WORD * len(rows)
    others = [[cells[place] for cells in rows] for place in range(word, layout.width)]
    if any(look_like_bio(tags) and (has_sentences or look_like_spans(tags) or wanted.task) for tags in others):
        return True
    if layout.is_conllu:
        return has_sentences or bool(wanted.task)
    # Lines of prose may have equally many words by chance, but their last words seldom repeat.
    distinct = len({cells[-1] for cells in rows})
    repeat = distinct < len(rows) if len(rows) < _FEW_WORDS else 2 * distinct <= len(rows)
    if wanted.task and wanted.labelled:
        return True
    if wanted.task:
        has_texts = any(2 * sum(" " in cell for cell in cells) > len(rows) for cells in others)
        is_sure = len(rows) >= _FEW_WORDS or 2 * sum(cells[-1].isupper() for cells in rows) > len(rows)
        return has_sentences and not has_texts and (layout.by_tabs or (repeat and is_sure))
    # A list of words with one label each may have empty lines too: between its classes, or here and there.
    mixed = sum(len({cells[-1] for cells in block}) > 1 for block in blocks)
    is_a_list = bool(header) and {*WORD_NAMES}.isdisjoint(map(plain_name, header))
    is_mostly_outside = mixed > 0 and 2 * sum(cells[-1].upper() == OUTSIDE for cells in rows) > len(rows)
    is_mixed = is_mostly_outside or (2 * mixed > len(blocks) and distinct > 2)
    return has_sentences and repeat and is_mixed and not is_a_list


def _is_another_format(rows: Cells, layout: conll.Dialect) -> bool:
    """Say whether these are fastText's lines, trees, or a CSV that was cut at the wrong marks."""

    def is_other(cells: list[str]) -> bool:
        is_delimited = not layout.by_tabs and any(map(_INNER_DELIMITER.search, (cells[0], cells[-1])))
        is_delimited |= not layout.by_tabs and len(cells[0]) > 1 and cells[0].endswith((",", ";", "|"))
        return is_delimited or cells[0].startswith("(") or any(FASTTEXT_PREFIX in cell for cell in cells)

    return not layout.is_conllu and 2 * sum(map(is_other, rows)) > len(rows)


def _word_place(rows: Cells) -> int:
    """Return the first column that is not all numbers. Those before it count the words or the sentences."""
    places = range(len(rows[0]))
    return next((place for place in places if not all(_NUMBER.fullmatch(cells[place]) for cells in rows)), 0)


def _columns(path: Path, layout: conll.Dialect, header: list[str], rows: Cells, wanted: ReadOptions) -> Columns:
    is_named = bool(header) or layout.is_conllu
    numbers = [str(place + 1) for place in range(layout.width)]
    names = header or (list(conll.CONLLU_COLUMNS) if layout.is_conllu else numbers)
    plain = list(map(plain_name, names))
    keys = plain if is_named else [f"{number} of {layout.width}" for number in numbers]

    def place_of(role: str, usual: int) -> int:
        if not (name := getattr(wanted, role)):
            known = plain_name(wanted.trained_on.get(role, ""))
            return keys.index(known) if known in keys else usual
        if plain_name(name) in plain or name in numbers:
            return plain.index(plain_name(name)) if plain_name(name) in plain else numbers.index(name)
        listed = ", ".join(f"{column} (such as {cell[:40]!r})" for column, cell in zip(names, rows[0], strict=True))
        raise SentlabError(f"{path} has no column named {name!r}; give {option(role)} one of: {listed}")

    word = next((plain.index(name) for name in WORD_NAMES if name in plain), _word_place(rows))
    tag = next((plain.index(name) for name in TAG_NAMES[:-1] if name in plain), layout.width - 1)
    if not is_named and look_like_bio([cells[word] for cells in rows]):  # some corpora put the tag first
        word, tag = tag, word
    places = {"text": place_of("text", word)}
    if wanted.labelled:
        places["label"] = place_of("label", tag)
        tags = [cells[places["label"]] for cells in rows]
        # A test file may keep its other columns, such as parts of speech, and lose only the last.
        is_cut = wanted.classes and not is_named and wanted.trained_on.get("label") not in keys
        is_cut = is_cut and wanted.classes.isdisjoint(tags) and not look_like_spans(tags)
        if places["label"] == places["text"] or set(tags) == {"_"} or is_cut:
            raise wanted.lacking(
                f"{path} has no tags in column {names[places['label']]}, where its first word has {tags[0][:40]!r}; "
                f"put the word first on each line and its tag last, or choose the columns with "
                f"{option('text')} and {option('label')}"
            )
    return Columns(names, places, is_named)


def _records(
    path: Path,
    wanted: ReadOptions,
    layout: conll.Dialect,
    columns: Columns,
    header: list[str],
    key: str | None,
    account: Account,
) -> Iterator[Record]:
    word, tag = columns.places["text"], columns.places.get("label")
    # One mark may only open the file, and would make all of it one group.
    marks = filter(conll.starts_a_document, file_lines(path, wanted.encoding) if wanted.labelled else ())
    has_documents = len(list(islice(marks, 2))) == 2
    for lines, rows, document in layout.blocks(file_lines(path, wanted.encoding), str(path), word):
        if rows[0] == header:
            lines, rows = lines[1:], rows[1:]
            account.lines[HEADER] += 1
        if rows:
            account.lines[CONTINUED] += len(rows) - 1
            tags = [] if tag is None else [cells[tag] for cells in rows]
            tags = [_entries(cell).get(key, OUTSIDE) for cell in tags] if key else tags
            record = sentence(path, "line", lines, [cells[word] for cells in rows], tags)
            yield record._replace(group=f"{path}, document {document}") if has_documents else record
    if layout.blank_words:
        account.left_out[NO_WORD] += [f"line {number}" for number in layout.blank_words]
    account.lines[EMPTY] += layout.other_lines["empty"]
    account.lines[HEADER] += layout.other_lines["comments"]
