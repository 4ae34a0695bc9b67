"""Terms that a model knows only by their hashes, so that its files spell nothing of its training rows.

The salt is stored too, so whoever guesses a term can check it. docs/guide/privacy.md says what that leaves.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np

UNKNOWN = -1
_HASH, _SALT_BYTES = np.dtype("<u8"), 16
_STAND_IN = re.compile("[0-9a-f]{16}")
_TERMS_REMEMBERED = 200_000


class _Numbers(dict[str, int]):
    """Each term's number, or UNKNOWN. It remembers what it was asked, since hashing takes ten times as long."""

    def __init__(self, hashes: np.ndarray, salt: bytes) -> None:
        self.places = dict(zip(hashes.view(f"V{_HASH.itemsize}").tolist(), range(len(hashes)), strict=True))
        self.places.pop(bytes(_HASH.itemsize), None)
        self.hash_of = _hashing(salt)

    def __missing__(self, term: str) -> int:
        if len(self) >= _TERMS_REMEMBERED:
            self.clear()
        number = self.places.get(self.hash_of(term), UNKNOWN)
        if number == UNKNOWN and _STAND_IN.fullmatch(term):
            number = self.places.get(bytes.fromhex(term), UNKNOWN)
        self[term] = number
        return number


def _hashing(salt: bytes) -> Callable[[str], bytes]:
    start = blake2b(digest_size=_HASH.itemsize, salt=salt).copy

    def hash_of(term: str) -> bytes:
        salted = start()
        salted.update(term.encode("utf-8", "surrogatepass"))
        return salted.digest()

    return hash_of


class HashedTerms:
    """A numbered list of terms. A blank place has the hash 0."""

    def __init__(self, hashes: np.ndarray, salt: bytes) -> None:
        self.hashes, self.salt = hashes, salt

    @staticmethod
    def of(terms: Sequence[str]) -> "HashedTerms":
        """Hash terms in their order. The salt comes from them, so that training repeats."""
        salt = blake2b("\n".join(terms).encode("utf-8", "surrogatepass"), digest_size=_SALT_BYTES).digest()
        hash_of, blank = _hashing(salt), bytes(_HASH.itemsize)
        return HashedTerms(np.frombuffer(b"".join([hash_of(term) if term else blank for term in terms]), _HASH), salt)

    @cached_property
    def number(self) -> Callable[[str], int]:
        """Gives a term's place, or UNKNOWN."""
        return _Numbers(self.hashes, self.salt).__getitem__

    def stand_ins(self) -> list[str]:
        """Return each hash in hexadecimal. That is read as its term, so a model can be tried on all that it knows."""
        return [term.hex() if any(term) else "" for term in self.hashes.view(f"V{_HASH.itemsize}").tolist()]

    def sorted(self) -> tuple["HashedTerms", np.ndarray]:
        """Return the terms by hash, and their former places. In order of appearance they would retell the rows."""
        order = np.argsort(self.hashes, kind="stable")
        return HashedTerms(self.hashes[order], self.salt), order

    def __len__(self) -> int:
        return len(self.hashes)

    def __contains__(self, term: Any) -> bool:
        return self.number(term) != UNKNOWN

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, bytes]]:
        return HashedTerms, (self.hashes, self.salt)

    def as_weights(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.hashes": self.hashes, f"{name}.salt": np.frombuffer(self.salt, np.uint8)}

    @staticmethod
    def from_weights(weights: Mapping[str, np.ndarray], name: str) -> "HashedTerms":
        return HashedTerms(weights[f"{name}.hashes"], weights[f"{name}.salt"].tobytes())
