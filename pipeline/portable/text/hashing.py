"""Terms that a model knows only by their hashes, so that its files spell nothing of its training rows.

The salt is stored too, so whoever guesses a term can check it. docs/guide/privacy.md says what that leaves.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b

import numpy as np

UNKNOWN = -1
_HASH, _SALT_BYTES = np.dtype("<u8"), 16
_TERMS_REMEMBERED = 100_000


class HashedTerms:
    """A numbered list of terms. `number(term)` gives a term's place, or UNKNOWN. A blank place has the hash 0."""

    def __init__(self, hashes: np.ndarray, salt: bytes) -> None:
        self.hashes, self.salt, self._salted = hashes, salt, blake2b(digest_size=_HASH.itemsize, salt=salt)
        self.number = lru_cache(_TERMS_REMEMBERED)(self._look_up)

    @staticmethod
    def of(terms: Sequence[str]) -> "HashedTerms":
        """Hash terms in their order. The salt comes from them, so that training repeats."""
        salt = blake2b("\n".join(terms).encode(errors="surrogatepass"), digest_size=_SALT_BYTES).digest()
        hash_of, blank = HashedTerms(np.zeros(0, _HASH), salt)._hash_of, bytes(_HASH.itemsize)
        return HashedTerms(np.frombuffer(b"".join([hash_of(term) if term else blank for term in terms]), _HASH), salt)

    def sorted(self) -> tuple["HashedTerms", np.ndarray]:
        """Return the terms by hash, and their former places. In order of appearance they would retell the rows."""
        order = np.argsort(self.hashes, kind="stable")
        return HashedTerms(self.hashes[order], self.salt), order

    def __len__(self) -> int:
        return len(self.hashes)

    def __contains__(self, term: object) -> bool:
        return self.number(term) != UNKNOWN

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, bytes]]:
        return HashedTerms, (self.hashes, self.salt)

    def as_weights(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.hashes": self.hashes, f"{name}.salt": np.frombuffer(self.salt, np.uint8)}

    @staticmethod
    def from_weights(weights: Mapping[str, np.ndarray], name: str) -> "HashedTerms":
        return HashedTerms(weights[f"{name}.hashes"], weights[f"{name}.salt"].tobytes())

    def _hash_of(self, term: str) -> bytes:
        salted = self._salted.copy()
        salted.update(term.encode("utf-8", "surrogatepass"))
        return salted.digest()

    def _look_up(self, term: str) -> int:
        return self._places.get(self._hash_of(term), UNKNOWN)

    @cached_property
    def _places(self) -> dict[bytes, int]:
        return dict(zip(self.hashes.view(f"V{_HASH.itemsize}").tolist(), range(len(self)), strict=True))
