"""Where each class lies on the scale, and which one a rule gives. Bundles copy this file."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

# A number, and then a unit, as in "4 stars" and "4/5", or a gloss, as in "4 - agree".
_RATING = re.compile(
    r"(?P<number>[-+]?(?:\d{1,9}(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d\d?)?)\s*"
    r"(?:[-–=:(]\s*[^\W\d].*|(?P<unit>(?:/|out of|of)\s*\d+\D*|\D*))"
)
_STARS = re.compile(r"([★⭐]*)☆*")
_OF_A_SCALE = re.compile(r"stars?|points?|[★⭐*%]|(?:/|outof|of)\d+\D*")
_THOUSANDS, _PLURALS = re.compile(r"[1-9]\d*[.,]\d{3}(?!\d)"), ("s", "es", "e", "n", "en")
_TAIL = 0.05


def _read(label: str) -> tuple[float, str] | None:
    plain = re.sub(" ?½", ".5", label.strip().casefold()).replace("−", "-").replace("\ufe0f", "")
    if found := _RATING.fullmatch(plain):
        return float(found["number"].replace(",", ".")), (found["unit"] or "").replace(" ", "")
    return (float(len(found[1])), "") if plain and (found := _STARS.fullmatch(plain)) else None


def is_rating(label: str) -> bool:
    return _read(label) is not None


def values_of(labels: Collection[str]) -> dict[str, float] | None:
    """Return each label's number, or None unless all have one in the same unit: "2 weeks" is less than "1 month"."""
    read = {label: found for label in labels if (found := _read(label))}
    units = {unit for _, unit in read.values()}
    named = sorted(units - {""}, key=len)
    # The plural is the same unit. Beside a bare number, "3+" or "1k" is no other way to write 3 or 1.
    is_one_unit = all(unit in (named[0], *(named[0] + end for end in _PLURALS)) for unit in named)
    is_one_unit &= "" not in units or all(map(_OF_A_SCALE.fullmatch, named))
    has_thousands = any(map(_THOUSANDS.search, read)) and any(abs(value) >= 100 for value, _ in read.values())
    if len(read) < len(set(labels)) or not is_one_unit or has_thousands:
        return None
    return {label: value for label, (value, _) in read.items()}


def rising_values(classes: Sequence[str]) -> np.ndarray | None:
    values = np.array(list((values_of(classes) or {}).values()))
    return values if len(values) and (np.diff(values) > 0).all() else None


def positions_of(classes: Sequence[str]) -> np.ndarray:
    """Return the classes' own numbers if those rise, so that 2 and 4 are two apart without a 3, or else 1, 2, 3..."""
    values = rising_values(classes)
    return np.arange(1.0, len(classes) + 1) if values is None else values


def median_class(probabilities: np.ndarray) -> np.ndarray:
    return _quantile_class(probabilities, 0.5)


def _quantile_class(probabilities: np.ndarray, share: float) -> np.ndarray:
    return (probabilities.cumsum(axis=1)[:, :-1] < share).sum(axis=1)


def given_class(calibrated: np.ndarray, positions: np.ndarray, rule: Mapping[str, Any]) -> np.ndarray:
    """Return each row's class: by the rule's cut points if it has any, else the median; with no rule, the likeliest."""
    if "cuts" in rule:
        # Cut points alone would push a text that is surely a 2 out to 1.
        lowest, highest = (_quantile_class(calibrated, share) for share in (_TAIL, 1 - _TAIL))
        return np.searchsorted(rule["cuts"], calibrated @ positions).clip(lowest, highest)
    return median_class(calibrated) if rule else calibrated.argmax(axis=1)
