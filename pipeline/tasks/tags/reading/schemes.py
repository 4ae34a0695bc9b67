"""Other ways to write spans as tags, such as PER_B, b-per or a bare PER, and the BIO tags that say the same."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ....portable.text.spans import OUTSIDE, marks_spans

Respelling = Callable[[Sequence[str]], tuple[str, ...]]  # of a sentence's tags

_OTHER_OUTSIDES = ("o", "0", "-", "--", "_", "*", "out", "outside", "other", "none")
_PREFIXED = re.compile(r"(?P<place>[BIESLUM])(?:[-_:.](?P<kind>.+))?", re.IGNORECASE | re.DOTALL)
_SUFFIXED = re.compile(r"(?P<kind>.+)[-_:.](?P<place>[BIESLUM])", re.IGNORECASE | re.DOTALL)


def outside_among(counts: Counter[str]) -> str | None:
    """Return the tag that these words have where they are in no span, if any has."""
    if OUTSIDE in counts:
        return OUTSIDE
    return next((tag for tag, _ in counts.most_common() if tag.lower() in _OTHER_OUTSIDES), None)


def affixed(counts: Counter[str]) -> dict[str, str]:
    """Return the usual spelling of each tag that says where in a span its word is, if nearly all do."""
    outside, best = outside_among(counts), dict[str, str]()
    for pattern in (_PREFIXED, _SUFFIXED):
        found = filter(None, map(pattern.fullmatch, counts))
        spelt = {of[0]: "-".join(filter(None, (of["place"].upper(), of["kind"]))) for of in found}
        best = max(best, spelt, key=len)
    opens = any(tag == "B" or tag.startswith(("B-", "I-")) for tag in best.values())
    inside = counts.total() - counts[outside or OUTSIDE]
    if not opens or 5 * sum(counts[tag] for tag in best) < 4 * inside:
        return {}
    return best | ({outside: OUTSIDE} if outside else {})


def are_bare(counts: Counter[str]) -> bool:
    """Say whether tags name only the kind of a span. As a part of speech, O is never the commonest."""
    if (outside := outside_among(counts)) is None or counts[outside] < max(counts.values()):
        return False
    kinds = set(counts) - {outside}
    if all(tag.isdecimal() or tag == "I" for tag in kinds) or any(marks_spans([tag]) for tag in kinds):
        return False
    return (3 if outside.upper() == OUTSIDE else 2) * counts[outside] > counts.total()


def respelling(counts: Counter[str], known: frozenset[str]) -> Respelling | None:
    """Return what turns these tags into BIO, or None if they need nothing or mark no spans.

    `known` are the tags of training, if these are held out.
    """
    if marks_spans(list(counts)) or (known and not marks_spans(list(known - {OUTSIDE.lower()}))):
        return None
    if spellings := affixed(counts):
        return partial(_respelt, spellings)
    outside, kinds = outside_among(counts), {tag[2:].casefold() for tag in known}
    if are_bare(counts) or (known and all(tag == outside or tag.casefold() in kinds for tag in counts)):
        return partial(_with_prefixes, outside)
    return None


def _respelt(spellings: Mapping[str, str], tags: Sequence[str]) -> tuple[str, ...]:
    return tuple(spellings.get(tag, tag) for tag in tags)


def _with_prefixes(outside: str | None, tags: Sequence[str]) -> tuple[str, ...]:
    """Nothing parts two spans of one kind, so a run of one tag is one span."""
    return tuple(
        OUTSIDE if tag in (outside, OUTSIDE.lower()) else f"{'I' if tag == before else 'B'}-{tag}"
        for before, tag in zip((None, *tags), tags, strict=False)
    )
