"""What a label's cell says, and which spellings are one label."""

import ast
import json
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from ..messages import SentlabError
from ..portable.columns import may_be_missing as may_be_missing
from ..portable.text.spans import OUTSIDE, marks_spans

FASTTEXT_PREFIX = "__label__"
MOST_CLASSES = 1000
_WHOLE_FLOAT = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_FASTTEXT_NAME = re.compile(rf"{FASTTEXT_PREFIX}([^\s,;|]+)")
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d++(?:\.\d*+)?""")
_NUMPY_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM.pattern})(?:\s++|(?=\])))++\]")
# numpy 2 writes np.int64(1), np.str_('a') and np.True_ for the items of a Python list.
_NUMPY_ITEM = re.compile(rf"""np\.\w+\(({_ITEM.pattern}|[\w.+-]+)\)|np\.(True|False)_|({_ITEM.pattern})""")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_AMONG_THOUSANDS = re.compile(r"(?<=\d)[,.'\s](?=\d{3}[,.'\s]\d)")
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # as Chinese and Japanese keyboards type ASCII
_UNSEEN = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))  # marks of no width, which pasting brings
_MOST_STEPS, _MOST_HALF_STEPS = 10, 21  # of a scale whose points are classes

_REGIONS = {"eu", "as", "af", "sa", "oc", "emea", "apac", "latam"}
_DEGREES = {"low", "mild", "minor", "moderate", "medium", "high", "major", "severe", "some", "partial"}


class AreMeasurements(SentlabError):
    """What were read as classes are many distinct decimals."""


def list_in(cell: str) -> list[Any] | None:
    """Return the list in a cell, as JSON, Python or numpy writes one, or None if it holds something else."""
    if not (cell := cell.strip()).startswith("[") or not cell.endswith("]"):
        return None
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    if "np." in cell:
        cell = _NUMPY_ITEM.sub(lambda found: found[1] or found[2] or found[3], cell)
    # numpy writes no commas, and Python would join such neighbours into one text.
    if _NUMPY_LIST.fullmatch(cell):
        cell = f"[{', '.join(_ITEM.findall(cell))}]"
    try:
        with warnings.catch_warnings(action="ignore"):  # of backslashes in what may be no list at all
            value = ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, list) else None


def labels_in(cell: str) -> list[str]:
    """Return the labels that a cell gives. Labelling tools write a list of them, or a score for each class.

    Raise ValueError if it holds spans or other objects.
    """
    if cell.startswith(FASTTEXT_PREFIX) and cell.count(FASTTEXT_PREFIX) > 1:
        return list(dict.fromkeys(_FASTTEXT_NAME.findall(cell)))
    if not cell.startswith(("[", "{")):
        return [cell.removeprefix(FASTTEXT_PREFIX)] if cell.strip() else []
    try:
        # pandas writes a list into a CSV with single quotes.
        value = json.loads(cell if '"' in cell else cell.replace("'", '"'), parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        if (value := list_in(cell)) is None:
            return [cell]
        value = [str(item) if type(item) in (int, float) else item for item in value]
    if isinstance(value, list):
        # Label Studio's short exports wrap a rating.
        value = [item.get("rating", item) if isinstance(item, dict) else item for item in value if item is not None]
    if isinstance(value, dict):
        value = value.get("choices") or [label for label, score in value.items() if is_chosen(score)]
    if not isinstance(value, list) or not all(isinstance(label, str) for label in value):
        raise ValueError
    return [label.encode(errors="replace").decode() for label in dict.fromkeys(value) if label.strip()]


def is_chosen(score: Any) -> bool:
    try:
        return float(score) > 0.5
    except (TypeError, ValueError):
        return False


def canonical(label: str) -> str:
    """Return a label without what only the saving program decided: how accents are stored, and 1.0 for 1."""
    label = unicodedata.normalize("NFC", label).removeprefix(FASTTEXT_PREFIX)
    return found[1] if (found := _WHOLE_FLOAT.fullmatch(label)) else label


def unified(labels: Iterable[str]) -> dict[str, str]:
    """Return each label's spelling as a class. Labels stay as written, unless some are saved in two ways."""
    essences = {label: canonical(label) for label in set(labels)}
    return essences if len(set(essences.values())) < len(essences) else {label: label for label in essences}


def loosely(label: str) -> str:
    """Return a label without its case, its letters' width, and its spaces, except those that part two numbers."""
    label = label.translate(_NARROW).translate(_UNSEEN)
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(canonical(label.strip()).casefold().split()))


def alike(labels: Iterable[str]) -> list[list[str]]:
    """Return the sets of labels that differ only in case or spaces, each with the spelling of its class first."""
    counts, spellings = Counter(labels), defaultdict(list)
    for label in sorted(counts, key=lambda label: (label != label.translate(_UNSEEN).strip(), -counts[label])):
        spellings[loosely(label)].append(label)
    groups = list(spellings.values())
    if OUTSIDE in counts and marks_spans([label for label in counts if label != OUTSIDE.lower()]):
        # B-PER and I-per are one span only if their kind gets one spelling.
        kinds = {loosely(of[0][2:]): of[0][2:] for of in reversed(groups)}
        groups = [list(dict.fromkeys([of[0][:2].upper() + kinds[loosely(of[0][2:])], *of])) for of in groups]
    return [labels for labels in groups if len(labels) > 1]


def is_number(label: str) -> bool:
    return bool(_NUMBER.fullmatch(label.strip()))


def are_measurements(labels: Collection[str]) -> bool:
    """Say whether these distinct labels are decimal numbers, and too many to be the points of a scale."""
    ungrouped = (_AMONG_THOUSANDS.sub("", label).replace("−", "-") for label in labels)
    numbers = [float(label.replace(",", ".")) for label in ungrouped if is_number(label)]
    if 10 * len(numbers) < 9 * len(labels) or all(number.is_integer() for number in numbers):
        return False
    are_halves = all((2 * number).is_integer() for number in numbers)
    return len(set(numbers)) > (_MOST_HALF_STEPS if are_halves else _MOST_STEPS)


def names_a_total(text: str) -> bool:
    return text.strip(" :").casefold() in ("total", "totals", "grand total", "sum", "average")


def missing_among(labels: Collection[str]) -> set[str]:
    """Return those of a file's labels that say there is none. The others may show that NA or None is a class."""
    others = [label.strip() for label in labels if not may_be_missing(label)]
    plain = set(map(str.lower, others))

    def is_a_class(label: str) -> bool:
        if label.lower() == "na":  # North America or Namibia
            return not plain.isdisjoint(_REGIONS) or (
                len(plain) > 2 and all(len(of) == 2 and of.isalpha() for of in plain)
            )
        if label == "None":  # Python's, unless it is written as the classes are, or ends their scale
            return any(of[:1].isupper() and not of.isupper() for of in others) or not plain.isdisjoint(_DEGREES)
        return label.lower() == "none"

    return {label for label in labels if may_be_missing(label) and not is_a_class(label.strip())}
