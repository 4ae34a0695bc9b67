"""What every reader of tags shares: how tags and their columns are known, and what makes a tagged sentence."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ....messages import SentlabError, option
from ....portable.inputs import checked_text
from ....portable.text.spans import OUTSIDE, has_prefix, marks_spans
from ....portable.text.tokens import as_word
from ....user_files.formats.labelling_tools import UNTAGGED, UNTAGGED_WORD
from ....user_files.formats.rows import Doubt
from ....user_files.records import Account, Record
from .schemes import affixed, are_bare, outside_among, respelling

# The first of these that a file has is read.
TAG_NAMES = ("tags", "tag", "ner tags", "ner tag", "labels", "label", "ner", "bio", "iob", "upos", "pos")
NO_WORD = "having no word"
_RESPELT = Doubt("respelt tags", "its tags are read as spans", "A model's answers have the second spelling.")
_OPENS_OR_CONTINUES = re.compile(r"[BI][-_].")
# A file with one run of more words than this has lost the ends of its sentences.
_LONGEST_ONLY_SENTENCE = 200


def look_like_bio(tags: Sequence[str]) -> bool:
    """Say whether nearly all of these cells are tags such as B-PER and O, or PER_B and -. A few may be mistyped."""
    spellings = affixed(Counter(tags))
    spelt = [spellings.get(tag, tag) for tag in tags]
    fitting = sum(tag == OUTSIDE or has_prefix(tag) for tag in spelt)
    return 5 * fitting >= 4 * len(tags) and any(map(_OPENS_OR_CONTINUES.match, spelt))


def look_like_spans(tags: Sequence[str]) -> bool:
    """Say whether these cells put some words in spans and others outside, in any scheme."""
    counts = Counter(tags)
    if 2 * (counts[OUTSIDE] + counts[OUTSIDE.lower()]) > len(tags) and are_bare(counts):
        return True
    return outside_among(counts) is not None and look_like_bio(tags)


def unprefixed(counts: Counter[str]) -> set[str]:
    """Return the tags that have no prefix, if most tags mark spans, or those of nearly all words do."""
    inside = set(counts) - {OUTSIDE}
    bare = {tag for tag in inside if not has_prefix(tag)}
    are_rare = 10 * sum(counts[tag] for tag in bare) <= counts.total()
    if any(map(_OPENS_OR_CONTINUES.match, inside)):
        return bare if are_rare or 2 * len(bare) <= len(inside) else set()
    return bare if are_rare and {"B", "I"} <= inside else set()


def in_bio(rows: list[Record], known: frozenset[str], account: Account) -> list[Record]:
    """Return the sentences with their spans as BIO tags. `known` are the tags of training, if these are held out."""
    counts = Counter(tag for row in rows for tag in row.labels)
    if {OUTSIDE, UNTAGGED} <= counts.keys() and marks_spans(list(counts.keys() - {UNTAGGED})):
        account.left_out[UNTAGGED_WORD] += [row.place for row in rows if UNTAGGED in row.labels]
        return [row for row in rows if UNTAGGED not in row.labels]
    if not (respelt := respelling(counts, known)):
        return rows
    changed = [row._replace(listed=respelt(row.labels)) for row in rows]
    both = zip(*((tag for row in of for tag in row.labels) for of in (rows, changed)), strict=True)
    if examples := [f"{old[:40]!r} as {new[:40]!r}" for old, new in dict.fromkeys(both) if old != new]:
        account.doubts[_RESPELT] += examples
    return changed


def sentence(path: Path, unit: str, lines: list[int], words: list[str], tags: list[str]) -> Record:
    """Return the record of a sentence whose words each have a line, or a row."""
    place, words = f"{unit} {lines[0]}", list(map(as_word, words))
    text = checked_text(" ".join(words), f"{path}, the sentence from {place}")
    return Record(place, text, tokens=words, listed=tuple(tags), word_lines=lines)


def require_sentence_ends(path: Path, words: int) -> None:
    """Refuse a file that has so many words before any sentence ends."""
    if words > _LONGEST_ONLY_SENTENCE:
        raise SentlabError(
            f"{path} has a word and a tag on each line, but nothing ends a sentence; put an empty line after each "
            f"sentence or add a column `sentence_id`, or give {option('task', 'label')} if each word is a text of "
            "its own"
        )
