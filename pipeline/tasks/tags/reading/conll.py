"""Files with a word on each line and an empty line after each sentence: CoNLL columns, and CoNLL-U."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from ....messages import SentlabError

CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
DOCUMENT_START = "-DOCSTART-"
_BLANK = " \t\r\n"
# CoNLL-U's ranges and empty nodes, such as 3-4 and 8.1, are no words.
_NO_WORD = re.compile(r"\d+[-.]\d+")
_COMMENT = re.compile(r"# (?:[\w.:-]+ ){1,2}= ")
_TIGHT_COMMENT = re.compile(r"#(?:\s*$|[\w.:-]+ ?=|newdoc|newpar)")
_NEW_DOCUMENT = re.compile(rf"\s*{DOCUMENT_START}|#\s*newdoc\b")


class Block(NamedTuple):
    """A sentence: the cells of each of its words, and the line that each is on."""

    lines: list[int]
    cells: list[list[str]]
    document: int  # how many have begun above it


@dataclass(frozen=True)
class Dialect:
    """How a file's lines are cut into cells."""

    by_tabs: bool
    width: int
    is_conllu: bool
    is_numbered: bool  # the first column counts the words, so a line that starts with # is a comment
    is_commented: bool  # most sentences open with a line that starts with #
    other_lines: Counter[str] = field(default_factory=Counter)  # "empty" and "comments", counted as they are read
    blank_words: list[int] = field(default_factory=list)  # the lines that have every cell but the word

    @staticmethod
    def of(top: Sequence[str]) -> "Dialect":
        """Return the columns that most of a file's first lines have."""
        starts = [line.split()[0] for line in top if line.strip() and not line.startswith(("#", DOCUMENT_START))]
        is_numbered = bool(starts) and starts[0].partition("-")[0] == "1" and all(s[0].isdecimal() for s in starts)
        filled = [line for line in top if line.strip(_BLANK) and not is_aside(line, is_numbered)]
        by_tabs = 2 * sum("\t" in line.strip(_BLANK) for line in filled) > len(filled)
        rows = [_cells(line, by_tabs) for line in filled] or [[""]]
        width = Counter(map(len, rows)).most_common(1)[0][0]
        firsts = [line for above, line in pairwise(["", *top]) if line.strip(_BLANK) and not above.strip(_BLANK)]
        comments = [line for line in firsts if line.startswith("# ")]
        # The word # would have the same tag each time.
        is_commented = 2 * len(comments) > len(firsts) and 2 * len(set(comments)) > max(2, len(comments))
        return Dialect(by_tabs, width, is_numbered and width == len(CONLLU_COLUMNS), is_numbered, is_commented)

    def cells(self, line: str) -> list[str]:
        return _cells(line, self.by_tabs)

    def blocks(self, lines: Iterable[str], name: str, word: int = 0) -> Iterator[Block]:
        """Yield the sentences. `word` is the column of the words."""
        block, cells, documents = Block([], [], 0), list[str](), 0
        for number, line in enumerate(lines, 1):
            follows_a_gap, cells = not cells, self.cells(line)
            documents += starts_a_document(line)
            if not cells or cells[0].startswith(DOCUMENT_START):
                self.other_lines["comments" if cells else "empty"] += 1
                if block.lines:
                    yield block
                    block = Block([], [], documents)
            elif self._is_no_word(line, cells, is_first=not block.lines, follows_a_gap=follows_a_gap):
                self.other_lines["comments"] += 1
            elif self._lacks_only(word, line, cells):
                self.blank_words.append(number)
            elif len(cells) != self.width or not all(cells):
                between = "tabs" if self.by_tabs else "spaces"
                raise SentlabError(
                    f"{name}, line {number} has {sum(map(bool, cells))} filled columns, but most lines have "
                    f"{self.width}: {line.strip()[:60]!r}; give each word a line with every column, with {between} "
                    "between them, and end a sentence with an empty line"
                )
            else:
                block = block if block.lines else Block([], [], documents)
                block.lines.append(number)
                block.cells.append(cells)
        if block.lines:
            yield block

    def _lacks_only(self, word: int, line: str, cells: list[str]) -> bool:
        if not self.by_tabs:
            return word == 0 and line[0] in _BLANK and len(cells) == self.width - 1
        if word == len(cells) == self.width - 1:
            return "\t" in line[len(line.rstrip(_BLANK)) :]
        return len(cells) == self.width and not cells[word] and cells.count("") == 1

    def _is_no_word(self, line: str, cells: list[str], is_first: bool, follows_a_gap: bool) -> bool:
        if self.is_numbered:
            return line.startswith("#") or (self.is_conllu and bool(_NO_WORD.fullmatch(cells[0])))
        # Elsewhere # may be a word, so a comment must stand before its sentence, and look unlike a word's line.
        if is_first and len(cells) != self.width and _TIGHT_COMMENT.match(line):
            return True
        is_unlike = self.by_tabs or len(cells) != self.width or bool(_COMMENT.match(line))
        return is_first and line.startswith("# ") and (is_unlike or (follows_a_gap and self.is_commented))


def is_aside(line: str, is_numbered: bool) -> bool:
    """Say whether a line may be a comment, and so tells nothing of the columns."""
    return line.startswith(("#" if is_numbered else "# ", "#\t", DOCUMENT_START)) or bool(_TIGHT_COMMENT.match(line))


def starts_a_document(line: str) -> bool:
    return bool(_NEW_DOCUMENT.match(line))


def _cells(line: str, by_tabs: bool) -> list[str]:
    # Not str.split(), which would also cut at a no-break space inside a word.
    if not (line := line.rstrip(_BLANK)):
        return []
    return [cell.strip(" ") for cell in line.split("\t")] if by_tabs else re.split(r"[ \t]+", line.lstrip(_BLANK))
