"""Kim's tokens for the classic English corpora. They erase every other script, so users' text must not use them."""

import re

_FOREIGN = re.compile(r"[^A-Za-z0-9(),!?'`]")


def treebank_tokens(text: str) -> list[str]:
    """SST is already tokenised, so it gets only the character filter and lower case."""
    return _FOREIGN.sub(" ", text).lower().split()
