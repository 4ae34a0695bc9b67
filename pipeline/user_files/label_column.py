"""Which columns could be the label, where some column has a label's name."""

import re

from .formats.header import NAMES, looks_like_labels
from .formats.tables import Sample
from .labels import is_number, may_be_missing

# These may as well say what a text is about, or where it was filed.
_WEAK_NAMES = ("target", "category", "class", "topic", "tag")
# These say where a text came from.
_ORIGIN = re.compile(
    r"(?:\w+ )?(?:author|user|username|speaker|thread|keyword|location|country|lang|language|source|url|file|count)"
    r"(?: name)?"
)
_MOST_NAMES, _MOST_NUMBERS, _MOST_WORDS = 30, 10, 4  # of a column that looks like classes


def named_as_labels(sample: Sample, free: list[int], is_held_out: bool) -> list[int]:
    """Return the free columns with a label's name, and those with as good a claim. Several leave it to the user."""
    names, values = sample.names, sample.values
    found = [place for place in free if names[place] in NAMES["label"]]
    others = [place for place in free if place not in found and not sample.is_bookkeeping(place)]
    if found and "annotation id" in names:
        # Label Studio puts what was imported beside what the labellers chose, and a name does not tell which is which.
        found += [place for place in others if len(set(values[place])) < len(values[place])]
        # The empty column of `suggest` was imported too.
        return [place for place in found if values[place] or not sample.is_suggested] or found
    found = [place for place in found if names[place] == "label"] or found
    if len(found) != 1 or is_held_out or names[found[0]] in ("label", "labels"):
        return found
    if names[found[0]] not in _WEAK_NAMES:
        others = [place for place in others if names[place].endswith(" label")]
    return found + [place for place in others if _is_a_rival(sample, place, found[0])]


def _is_a_rival(sample: Sample, place: int, named: int) -> bool:
    cells, name = [cell for cell in sample.values[place] if not may_be_missing(cell)], sample.names[place]
    if not name or name in NAMES["text"] or _ORIGIN.fullmatch(name) or not looks_like_labels(cells):
        return False
    if sum(len(cell.split()) for cell in cells) > _MOST_WORDS * len(cells):
        return False  # texts that repeat
    ours, theirs = set(sample.values[named]), set(sample.values[place])
    if len({(row[named], row[place]) for row in sample.body if row[named].strip()}) == len(ours) == len(theirs):
        return False  # the same classes, as names and as numbers
    if not all(map(is_number, set(cells))):
        return 1 < len(set(cells)) <= max(_MOST_NAMES, len(ours))
    # Beside numbered classes, a column of more numbers counts something, such as votes.
    return 1 < len(set(cells)) <= (len(ours) if all(map(is_number, ours)) else _MOST_NUMBERS)
