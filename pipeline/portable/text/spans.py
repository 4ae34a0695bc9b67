"""The spans that a sequence of tags marks, read as the CoNLL scorer (conlleval) reads them.

No sequence is an error to it: a tag that cannot go on with the span before it starts a new one.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

OUTSIDE = "O"
_PREFIXED = re.compile(r"([BIESLUM])(?:[-_](.+))?", re.DOTALL)
# BILOU and BMES are BIOES under other letters.
_SAME_AS = {"L": "E", "U": "S", "M": "I"}


class Spans(NamedTuple):
    """Spans as places in one run of words, with the end left out. `kinds` index `Scheme.kinds`."""

    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray


def has_prefix(tag: str) -> bool:
    return bool(_PREFIXED.fullmatch(tag))


def marks_spans(tags: Sequence[str]) -> bool:
    """Say whether these are tags such as B-PER, I-PER and O. Single letters count only with a B among them."""
    inside = [tag for tag in tags if tag != OUTSIDE]
    return all(map(has_prefix, inside)) and any(len(tag) > 1 or tag == "B" for tag in inside)


class Scheme:
    """A list of tags that mark spans, each as its prefix and its kind."""

    def __init__(self, tags: Sequence[str]) -> None:
        found = [_PREFIXED.fullmatch(tag) for tag in tags]
        kinds = [(of[2] or "span") if of else None for of in found]
        self.prefixes = np.array([_SAME_AS.get(of[1], of[1]) if of else OUTSIDE for of in found])
        self.kinds = tuple(sorted(set(filter(None, kinds))))
        self.kind_of = np.array([self.kinds.index(kind) if kind else -1 for kind in kinds])

    def spans(self, tags: np.ndarray, lengths: np.ndarray) -> Spans:
        """Return the spans of sentences whose tags are laid end to end."""
        kinds = self.kind_of[tags]
        opens, closes = (np.isin(self.prefixes, letters)[tags] for letters in (("B", "S"), ("E", "S")))
        cut_before = np.ones(len(tags) + 1, bool)
        cut_before[1:-1] = opens[1:] | closes[:-1] | (kinds[1:] != kinds[:-1])
        cut_before[np.cumsum(lengths)] = True
        starts, ends = (np.flatnonzero(cuts & (kinds >= 0)) for cuts in (cut_before[:-1], cut_before[1:]))
        return Spans(starts, ends + 1, kinds[starts])

    def ill_formed(self, tags: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the first word of each span that breaks the scheme which these tags mostly follow."""
        spans = self.spans(tags, lengths)
        opened = np.isin(self.prefixes[tags[spans.starts]], ("B", "S"))
        closed = np.isin(self.prefixes[tags[spans.ends - 1]], ("E", "S"))
        # IOB1 seldom opens a span with B, and BIO never closes one with E.
        broken = [~marked for marked in (opened, closed) if 2 * marked.sum() >= len(marked)]
        return spans.starts[np.any(broken, axis=0)] if broken else spans.starts[:0]
