"""Split text into tokens. Kim's tokenisers are for the classic English corpora: they erase every other script."""

import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from functools import cache
from typing import Any

TREEBANK, KIM_CASED, KIM, ANY_SCRIPT, AS_SPACED = "treebank", "kim-cased", "kim", "any-script", "as-spaced"
LEAVES, SPACED_LEAVES = "leaves", "spaced-leaves"
# For tags, and so with their case: as in a text with spans, or as in a file that came cut into words.
CASED, LIKE_TRAINING = "cased", "like-training"
# For models that write, and so with their case: words and punctuation, or single characters.
WRITTEN, CHARACTERS = "written", "characters"
SPACE_MARK = "▁"

_FOREIGN = re.compile(r"[^A-Za-z0-9(),!?'`]")
_CLITIC = re.compile(r"'s|'ve|n't|'re|'d|'ll")
_PUNCTUATION = re.compile(r"[(),!?]")

_ENDING = r"(?:n't|'(?:s|ve|re|d|ll|m))\b"
# These are written without spaces between words.
_UNSPACED = "".join(
    rf"\p{{{script}}}" for script in ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
)
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{_UNSPACED}]][\p{{M}}\u200c\u200d]*"
_WORD = rf"(?:(?!n't\b){_LETTER})+"
_VISIBLE = r"(?![\s\p{Cc}\p{Cf}])\X"
_TOKEN = rf"{_ENDING}|{_WORD}|{_VISIBLE}"
_ABBREVIATION = r"(?:[a-z]\.){2,}|(?:mrs?|ms|dr|jr|sr|st|vs|etc)\.|(?<=\s)[a-z]\.(?=\s)"
_JOINT = rf"(?!{_ENDING})(?:[-/&'*]|(?<=\d)[.,:](?=\d))"
_LEAF = rf"{_ENDING}|{_ABBREVIATION}|{_WORD}(?:{_JOINT}{_WORD})*|\.\.\.|--|``|''|{_VISIBLE}"
_CASED = "(?i)" + _TOKEN.replace("'", "['’]")
# Treebanks keep these whole.
_COMPOUND = (
    r"(?i)(?:https?://|www\.)\S*[\w/]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|(?<!\w)[@#][^\W\d]\w*|\d+(?:[.,:]\d+)+"
    rf"|(?:[a-z]\.){{2,}}|\.{{2,}}|--+|{_CASED.removeprefix('(?i)')}"
)
_WRITTEN = rf"<unk>|(?:{_LETTER})+(?:(?:[-'’]|(?<=\d)[.,:](?=\d))(?:{_LETTER})+)*|\.{{2,}}|--+|{_VISIBLE}"
_CHUNK = rf"{SPACE_MARK}?(?:[\p{{L}}\p{{M}}_]+|.)"
_MOST_JOINED = 8
_FEWEST_WORDS_FOR_PIECES = 3
_AS_IN_A_TREEBANK = {"(": "-lrb-", ")": "-rrb-", "“": "``", "”": "''", "…": "...", "—": "--", "–": "--", "‘": "`"}


def treebank_tokens(text: str) -> list[str]:
    """Split text that is already tokenised, as SST is, applying only Kim's character filter and lower case."""
    return _FOREIGN.sub(" ", text).lower().split()


def treebank_leaves(text: str) -> list[str]:
    """Split new text into lower-case leaves, spelt as a treebank such as SST would spell them."""
    text = re.sub(r'(?<![^\s(])"(?=\S)', "“", _normal(text)).replace('"', "”")
    leaves = _pattern(_LEAF).findall(text)
    return [_AS_IN_A_TREEBANK.get(leaf) or leaf.replace("/", "\\/").replace("*", "\\*") for leaf in leaves]


def cased_tokens(text: str) -> list[str]:
    """Split text into Kim's tokens, keeping its case.

    Clitics such as n't are detached, and punctuation that passes the filter is a token.
    """
    return _PUNCTUATION.sub(r" \g<0> ", _CLITIC.sub(r" \g<0>", _FOREIGN.sub(" ", text.replace("’", "'")))).split()


def lower_case_tokens(text: str) -> list[str]:
    return [token.lower() for token in cased_tokens(text)]


def any_script_tokens(text: str) -> list[str]:
    """Split text in any script into lower-case tokens.

    A token is a word, an English clitic, or any other character as a reader sees it, such as a whole emoji.
    """
    return _pattern(_TOKEN).findall(_normal(text))


def word_places(text: str, tokeniser: str, known: Container[str] = ()) -> list[tuple[int, int]]:
    """Return where each word of a text to be tagged starts and ends.

    Files that come cut into words each have their own habits. LIKE_TRAINING follows them, by joining neighbours
    that together spell a `known` word, such as "Mr." or "e-mail".
    """
    pattern = {AS_SPACED: r"\S+", CASED: _CASED, LIKE_TRAINING: _COMPOUND}[tokeniser]
    places = [found.span() for found in _pattern(pattern).finditer(text)]
    if tokeniser != LIKE_TRAINING:
        return places
    joined, first = [], 0
    while first < len(places):
        last = reach = first
        while reach + 1 < min(len(places), first + _MOST_JOINED) and places[reach][1] == places[reach + 1][0]:
            reach += 1
            if as_word(text[places[first][0] : places[reach][1]]) in known:
                last = reach
        joined.append((places[first][0], places[last][1]))
        first = last + 1
    return joined


def as_word(written: str) -> str:
    """Return a word to be tagged as models know it, whichever way its accents were stored."""
    return unicodedata.normalize("NFC", written)


def written_tokens(text: str) -> list[str]:
    """Split text into words and punctuation, with their case. "Don't", "e-mail" and "3.5" each stay whole."""
    return _pattern(_WRITTEN).findall(as_word(text))


def as_written(tokens: Sequence[str]) -> str:
    """Join `written_tokens` into a text, with spaces where most writing has them."""
    text = _pattern(r"""(?<!\S)(?|(") (.*?) (")|(') (.*?) (')|(„) (.*?) (“))""").sub(r"\1\2\3", " ".join(tokens))
    closing, opening = r"[.,;:!?%…/،؛؟।॥\p{Pe}\p{Pf}]", r"(?<!\S)\p{Pi}|[\p{Ps}¿¡$£/]"
    unspaced = rf"[{_UNSPACED}ー、。，！？：；]"
    return _pattern(rf" (?={closing}|{unspaced})|(?<={opening}|{unspaced}) ").sub("", text)


def plain_spaces(text: str) -> str:
    """Return a text as a sequence-to-sequence model can write it: single spaces, and accents stored one way."""
    return " ".join(as_word(text).replace(SPACE_MARK, " ").split())


def marked_chunks(text: str) -> list[str]:
    """Split text into runs of letters and other single characters. One that follows a space starts with a mark."""
    return _pattern(_CHUNK).findall("".join(SPACE_MARK + word for word in plain_spaces(text).split()))


def spaced_pieces(text: str) -> list[str]:
    """Split text at spaces, and into characters where its script has none. A piece keeps the space before it."""
    return _pattern(rf" ?(?:[{_UNSPACED}]\p{{M}}*|[^ {_UNSPACED}]+)").findall(" ".join(text.split()))


def is_spelt_out(texts: Sequence[str]) -> bool:
    """Say whether texts are best read a character at a time: they are names or single words, or have no spaces."""
    return sum(len(text.split()) for text in texts) < _FEWEST_WORDS_FOR_PIECES * len(texts)


def lacks_spaces(texts: Sequence[str]) -> bool:
    """Say whether most of these texts are in a script that puts no spaces between words."""
    return 2 * sum(bool(_pattern(f"[{_UNSPACED}]{{4}}").search(text)) for text in texts) > len(texts)


def is_already_cut(texts: Sequence[str]) -> bool:
    """Say whether texts come with a space around every token: many have <unk>, or a stop that stands alone."""
    attached, alone = (
        sum(bool(re.search(before + r"[,.!?](?: |$)", text)) for text in texts) for before in (r"\w{4}", " ")
    )
    with_unknowns = sum("<unk>" in text.split() for text in texts)
    return not lacks_spaces(texts) and max(alone - 10 * attached, with_unknowns) > len(texts) / 10


def _words_by(tokeniser: str) -> Callable[[str], list[str]]:
    return lambda text: [as_word(text[start:end]) for start, end in word_places(text, tokeniser)]


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower()).replace("’", "'")


@cache
def _pattern(pattern: str) -> Any:
    import regex  # only here, so that a trial can run without it

    return regex.compile(pattern, regex.VERSION1)


# For raw text. Saved models hold these names.
TOKENISERS: dict[str, Callable[[str], list[str]]] = {
    TREEBANK: lambda text: treebank_tokens(" ".join(treebank_leaves(text))),
    KIM_CASED: cased_tokens,
    KIM: lower_case_tokens,
    ANY_SCRIPT: any_script_tokens,
    AS_SPACED: str.split,
    LEAVES: treebank_leaves,
    SPACED_LEAVES: lambda text: text.lower().split(),
    CASED: _words_by(CASED),
    LIKE_TRAINING: _words_by(LIKE_TRAINING),
    WRITTEN: written_tokens,
    CHARACTERS: lambda text: list(plain_spaces(text)),
}
