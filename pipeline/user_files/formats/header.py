"""Find a table's header. The search ends at the first row with a cell that comes again in its column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from pathlib import Path
from statistics import fmean

from ...messages import SentlabError, option
from ...portable.columns import plain_name as plain_name
from .rows import Doubt, Table, TableRow
from .suggested import CHOSEN, LINE

# The first of each wins over the others. Two of the others make the choice the user's.
NAMES = {
    "text": (
        *("text", "sentence", "review", "review text", "comment", "comment text", "question", "tweet", "message"),
        *("content", "body", "utterance", "phrase", "query", "headline", "document", "feedback"),
    ),
    "label": (
        *("label", "labels", "class", "category", "sentiment", "target", "intent", "topic", "tag", "polarity"),
        *("rating", "stars", "emotion", "cats", "stance"),
    ),
    "tree": ("tree",),
}
_PAIRS = (
    ("premise", "hypothesis"),
    ("text", "pair"),
    ("text", "textpair"),
    *(
        (f"{name}{first}", f"{name}{second}")
        for name in ("sentence", "question", "text")
        for first, second in ("12", "ab")
    ),
)
ROWS_LOOKED_AT = 1000
GUESSED_HEADER = "guessed header"
_TOP_ROWS = 30  # that may hold the header
_KNOWN = frozenset(name for names in NAMES.values() for name in names)
# These head a column, though they do not say what it is for.
_OTHER_NAMES = ("description", "type", "notes", "subject", "title", "summary", "sms", "email", "input", "v1", "v2")
_WORDS_IN_A_SENTENCE, _WORDS_OF_PROSE = 4, 3


class _Kind(Enum):
    NAMED = auto()
    HEADER = auto()
    GUESSED = auto()  # likelier a header than a row
    UNSURE = auto()
    PROSE = auto()  # a row, unless a named header follows
    DATA = auto()


def words_of_name(name: str) -> list[str]:
    """Return a name's words, however they are joined: userId, user_id and "User ID" have the same."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_as_texts(names: Sequence[str], free: Iterable[int]) -> list[int]:
    """Return the free columns whose plain names are a text's. Several leave it to the user."""
    found = [place for place in free if names[place] in NAMES["text"]]
    return [place for place in found if names[place] == "text"] or found


def pair_among(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the places of a first and a second text, if two of these plain names are well known for a pair."""
    names = [name.replace(" ", "") for name in names]
    found = [(names.index(first), names.index(second)) for first, second in _PAIRS if {first, second} <= {*names}]
    return found[0] if len(found) == 1 else None


def looks_like_text(cells: Sequence[str]) -> bool:
    return fmean(map(_is_wordy, cells)) > 0.5 and not looks_like_labels(cells)


def looks_like_prose(cells: Sequence[str]) -> bool:
    """Unlike names of people or places, which look like text too, these cells have several words each."""
    return bool(cells) and looks_like_text(cells) and fmean(map(_words, cells)) >= _WORDS_OF_PROSE


def looks_like_labels(cells: Sequence[str]) -> bool:
    return 2 * len(set(cells)) <= len(cells)


def _is_wordy(cell: str) -> bool:
    # Ids and dates are distinct too, but hold few letters, or neither spaces nor another script.
    return (" " in cell or not cell.isascii()) and 2 * sum(map(str.isdigit, cell)) < len(cell)


@dataclass(frozen=True)
class Hints:
    """What is known of a header before the file is read."""

    given: frozenset[str] = frozenset()  # plain names that the user gave, so it must have them
    expected: frozenset[str] = frozenset()  # plain names that the training file had
    has_header: bool | None = None

    def names_in(self, cells: Sequence[str]) -> int:
        """Count the cells that are the name of a column. Those that the user gave count double."""
        names = set(map(plain_name, cells))
        if self.given:
            return 2 * (self.given <= names)
        return len(names & (self.expected | _KNOWN))


def with_header_found(path: Path, form: str, rows: Callable[[], Iterator[TableRow]], hints: Hints, unit: str) -> Table:
    """Return the table that these rows make."""
    top = list(islice(rows(), ROWS_LOOKED_AT))
    widths = [len(row.cells) for row in top if not row.is_blank]
    if not widths:
        raise SentlabError(f"{path} is empty")
    number, kind = _header_among(top, hints)
    if kind == _Kind.DATA:
        return Table(path, form, None, max(widths[0], _commonest(widths)), rows, unit=unit)
    header = top[number]
    if kind == _Kind.UNSURE and not hints.has_header:
        shown = ", ".join(repr(cell.strip()[:40]) for cell in header.cells[:6])
        either = f"{option('header', True)} or {option('header', False)}"
        raise SentlabError(f"{path}: is {header.place} a header or a row? Give {either}. It has {shown}")
    if kind == _Kind.GUESSED and not hints.has_header:
        cure = f"If it is a row, give {option('header', False)}."
        header = header._replace(doubt=Doubt(GUESSED_HEADER, "this was taken for the header", cure))
    return Table(path, form, header, len(header.cells), lambda: islice(rows(), number + 1, None), top[:number], unit)


def _commonest(sizes: list[int]) -> int:
    return Counter(sorted(sizes, reverse=True)).most_common(1)[0][0]


def _header_among(rows: list[TableRow], hints: Hints) -> tuple[int, _Kind]:
    """Return the row that is most like a header: the best named, and then the widest."""
    cells = {number: [cell.strip() for cell in row.cells] for number, row in enumerate(rows) if not row.is_blank}
    filled = {number: sum(map(bool, row)) for number, row in cells.items()}
    usual, best, found = _commonest(list(filled.values())), (-1, 0), (0, _Kind.DATA)
    is_under_prose = False
    for number in list(cells)[: 0 if hints.has_header is False else _TOP_ROWS]:
        # A header may come again, where files were joined.
        below = [row for later, row in cells.items() if later > number and row != cells[number]]
        kind = _kind_of(cells[number], below, hints)
        is_narrow = filled[number] < min(2, usual)
        is_over_a_name = number + 1 not in cells and any(map(hints.names_in, below[:1]))
        if filled[number] == 1 and kind != _Kind.NAMED and (is_over_a_name or (is_narrow and cells[number][0])):
            continue  # a title
        if hints.has_header and not best[1] and kind in (_Kind.DATA, _Kind.PROSE):
            kind = _Kind.HEADER
        if kind == _Kind.DATA:
            break
        # A title with a comma in it is prose too, so the search goes on, but only for a header beyond doubt.
        is_under_prose |= kind == _Kind.PROSE
        if is_under_prose and (kind != _Kind.NAMED or (usual == 1 and number - 1 in cells)):
            continue
        names = hints.names_in(cells[number]) if kind == _Kind.NAMED and not is_narrow else 0
        if (rank := (min(names, 2), min(filled[number], usual))) > best:
            best, found = rank, (number, kind)
    return found


def _kind_of(cells: list[str], below: list[list[str]], hints: Hints) -> _Kind:
    """Judge a row by how its cells compare with the columns under them."""
    plain = set(map(plain_name, cells))
    is_known = {"text", "label"} <= plain or {LINE, CHOSEN} <= plain
    if is_known or (hints.given and hints.given <= plain) or pair_among(list(plain)):
        return _Kind.NAMED
    columns = [[row[place] for row in below if any(row[place : place + 1])] for place in range(len(cells))]
    pairs = [(cell, column) for cell, column in zip(cells, columns, strict=True) if cell and column]
    if _only_counts(cells) and any(looks_like_text(column) for _, column in pairs):
        return _Kind.HEADER
    is_alone = not any(any(row[1:]) for row in (cells, *below))
    has_sentence = any(map(_is_a_sentence, cells))
    classes = {cell: column for cell, column in pairs if not is_alone and looks_like_labels(column)}
    repeated = [cell for cell, column in pairs if cell in column]
    numbers = [cell for cell, column in pairs if 0 < _code_of(cell) == _code_of(column[0])]
    over_codes = [cell for cell, column in pairs if _code_of(cell) < min(map(_code_of, column))]
    # A class may be called "question", and a title "Feedback". Neither stands over texts.
    misplaced = {cell for cell in (*over_codes, *classes) if plain_name(cell) in NAMES["text"][1:]}
    names = hints.names_in([cell for cell in cells if cell not in (*repeated, *misplaced)])
    other_names = len(plain.intersection(_OTHER_NAMES) - set(map(plain_name, repeated)))
    heads_codes = any(cell not in misplaced for cell in over_codes)
    if repeated:
        if has_sentence or not (names or other_names or heads_codes):
            return _Kind.DATA
        return _Kind.GUESSED if names or other_names else _Kind.UNSURE
    is_clear = not (has_sentence or numbers)
    is_expected = not plain.isdisjoint(hints.expected | {"text"})
    if names + other_names > 1 or (is_clear and names and (is_expected or heads_codes or is_alone)):
        return _Kind.NAMED
    if names or other_names or heads_codes:
        is_text_too = any(_words(cell) > 1 and looks_like_text(column) for cell, column in pairs)
        is_sure = heads_codes or (not is_text_too and len(classes) + is_alone > 0)
        return _Kind.HEADER if is_clear and is_sure else _Kind.GUESSED
    if numbers and (has_sentence or not classes.keys() >= set(numbers)):
        return _Kind.PROSE
    return _kind_by_shape(cells, pairs, classes, is_alone)


def _kind_by_shape(
    cells: list[str], pairs: list[tuple[str, list[str]]], classes: dict[str, list[str]], is_alone: bool
) -> _Kind:
    """Judge a row that has no name, no number and no known class in it."""
    has_sentence = any(map(_is_a_sentence, cells))
    if not classes:
        if any(_stands_out(cell, column) for cell, column in pairs if not (is_alone or looks_like_text(column))):
            return _Kind.GUESSED
        # An answer too many does less harm than one too few, so a phrase is a header only if it has a name in it.
        words = [word.removesuffix("s") for cell in cells for word in plain_name(cell).split()]
        is_a_phrase = len(words) > 1 and _KNOWN.union(_OTHER_NAMES).isdisjoint(words)
        fits = bool(pairs) and all(_words(cell) >= min(map(_words, column)) for cell, column in pairs)
        return _Kind.PROSE if has_sentence or (is_alone and (fits or is_a_phrase)) else _Kind.GUESSED
    if not has_sentence or any(_stands_out(cell, column) for cell, column in pairs):
        return _Kind.GUESSED
    # Where every other class comes again, a row with a new one is as much a surprise as a header with a sentence.
    return _Kind.UNSURE if any(min(Counter(column).values()) > 1 for column in classes.values()) else _Kind.PROSE


def _stands_out(cell: str, column: list[str]) -> bool:
    """Say whether a cell has a shape that hardly any under it has: a capital, a question mark, or as few letters."""
    if not looks_like_text(column):
        return cell[0].isupper() and not any(label[0].isupper() for label in column)
    is_a_lone_question = cell.endswith("?") and fmean("?" in text for text in column) < 0.5
    return is_a_lone_question or fmean(len(text) <= len(cell) for text in column) < 0.05


def _only_counts(cells: list[str]) -> bool:
    """Say whether the cells are 0, 1, 2 and so on, as pandas heads columns that have no names."""
    numbers = [cell for cell in cells if cell]
    return numbers in ([str(start + step) for step in range(len(numbers))] for start in (0, 1))


def _code_of(cell: str) -> int:
    """Return 0 for words, 1 for an id such as T-17, and 2 for a number or a date."""
    if _is_wordy(cell) or not any(map(str.isdigit, cell)):
        return 0
    return 1 if any(map(str.isalpha, cell)) else 2


def _is_a_sentence(cell: str) -> bool:
    return _words(cell) >= _WORDS_IN_A_SENTENCE or (_words(cell) > 1 and cell.endswith((".", "!")))


def _words(cell: str) -> int:
    # Scripts that have no spaces take about two characters a word.
    return max(len(cell.split()), sum(unicodedata.east_asian_width(letter) == "W" for letter in cell[:40]) // 2)
