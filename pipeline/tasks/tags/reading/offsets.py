"""A text's spans as tags, whether their offsets count characters or UTF-16 units, in which an emoji is two."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ....portable.text.tokens import word_places
from .spans import Places, check_quote, given_places, recounted, span_of, tags_of


class SpannedText(NamedTuple):
    """A text with its spans and its tokens, if any, as the file has them."""

    text: str
    spans: list[Any]
    tokens: list[Any]

    @property
    def has_wide_letters(self) -> bool:
        return not self.text.isascii() and max(self.text) > "\uffff"

    @property
    def is_moved_by_unit(self) -> bool:
        return self.has_wide_letters and [*map(span_of, self.spans)] != [*map(span_of, self.from_utf_16().spans)]

    def from_utf_16(self) -> "SpannedText":
        if not self.has_wide_letters:
            return self
        return SpannedText(self.text, recounted(self.spans, self.text), recounted(self.tokens, self.text))

    def phrases(self) -> list[str]:
        return [self.text[span.start : span.end] for span in map(span_of, self.spans) if span]

    def tagged(self, tokeniser: str) -> tuple[Places, list[str]]:
        """Return the words' places and tags. Raise ValueError, with the cause and the cure, if the spans do not fit."""
        places = given_places(self.tokens, self.text) or word_places(self.text, tokeniser)
        tags = tags_of(self.text, places, list(filter(None, map(span_of, self.spans))))
        for item in self.spans:
            if span := span_of(item):
                check_quote(item, span, self.text)
        return places, tags


def counts_utf_16(rows: Callable[[], Iterator[SpannedText]], tokeniser: str) -> bool | None:
    """Say whether a file's offsets count UTF-16 units, or return None if it does not show."""
    as_written = [row for row in rows() if row.is_moved_by_unit]
    if not as_written:
        return False
    readings = (as_written, [row.from_utf_16() for row in as_written])
    plain, wide = (sum(_fits(row, tokeniser) for row in reading) for reading in readings)
    if plain != wide:
        return wide > plain
    # Where each letter is a word, as in Chinese, any span fits. But a name comes again, and seldom ends in a mark.
    known = {phrase for row in rows() if not row.is_moved_by_unit for phrase in row.phrases()}
    plain, wide = (
        sum((phrase in known) + _is_tidy(phrase) for row in reading for phrase in row.phrases()) for reading in readings
    )
    return None if plain == wide else wide > plain


def _fits(row: SpannedText, tokeniser: str) -> bool:
    try:
        row.tagged(tokeniser)
    except ValueError:
        return False
    return True


def _is_tidy(phrase: str) -> bool:
    return phrase[:1].isalnum() and phrase[-1:].isalnum()
