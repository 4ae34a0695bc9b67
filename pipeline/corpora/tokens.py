"""Kim's tokens for the classic English corpora. They erase every other script, so users' text must not use them."""

import re

_FOREIGN = re.compile(r"[^A-Za-z0-9(),!?'`]")
_CLITIC = re.compile(r"'s|'ve|n't|'re|'d|'ll")
_PUNCTUATION = re.compile(r"[(),!?]")


def treebank_tokens(text: str) -> list[str]:
    """SST is already tokenised, so it gets only the character filter and lower case."""
    return _FOREIGN.sub(" ", text).lower().split()


def cased_tokens(text: str) -> list[str]:
    """Clitics such as n't are detached, and punctuation that passes the filter is a token."""
    return _PUNCTUATION.sub(r" \g<0> ", _CLITIC.sub(r" \g<0>", _FOREIGN.sub(" ", text))).split()


def lower_case_tokens(text: str) -> list[str]:
    return [token.lower() for token in cased_tokens(text)]
