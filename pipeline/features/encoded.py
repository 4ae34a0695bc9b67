"""Texts with the vectors that a frozen encoder gave them."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..storage import read_table, write_table

KEY = np.dtype("S16")


def keys_of(texts: Iterable[str]) -> np.ndarray:
    """Return a hash of each text's content."""
    return np.array([hashlib.blake2b(text.encode(), digest_size=KEY.itemsize).digest() for text in texts], KEY)


@dataclass(frozen=True)
class EncodedTexts:
    """Vectors by their texts' keys, which are sorted. Both are plain arrays, so Ray's workers share one copy."""

    keys: np.ndarray
    vectors: np.ndarray  # (text, depth, size)
    parameters: int  # of the encoder

    @staticmethod
    def of(keys: np.ndarray, vectors: np.ndarray, parameters: int) -> "EncodedTexts":
        distinct, first = np.unique(keys, return_index=True)
        return EncodedTexts(distinct, vectors[first], parameters)

    @staticmethod
    def joined(parts: Sequence["EncodedTexts"]) -> "EncodedTexts":
        keys, vectors = np.concatenate([p.keys for p in parts]), np.concatenate([p.vectors for p in parts])
        return EncodedTexts.of(keys, vectors, parts[0].parameters)

    def places(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each key's row, and whether it is here at all."""
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return rows, self.keys[rows] == keys

    def only(self, keys: np.ndarray) -> "EncodedTexts":
        kept = np.isin(self.keys, keys)
        return EncodedTexts(self.keys[kept], self.vectors[kept], self.parameters)

    def save(self, path: Path) -> None:
        columns = {"key": self.keys.view(np.uint8), "vector": self.vectors.ravel()}
        lists = {name: pa.FixedSizeListArray.from_arrays(of, len(of) // len(self.keys)) for name, of in columns.items()}
        facts = {"parameters": self.parameters, "depths": self.vectors.shape[1]}
        write_table(path, pa.table(lists | {name: np.full(len(self.keys), fact) for name, fact in facts.items()}))

    @staticmethod
    def load(path: Path) -> "EncodedTexts":
        table = read_table(path, mapped=True)
        keys, vectors = (table[name].chunk(0).flatten().to_numpy() for name in ("key", "vector"))
        parameters, depths = (table[name][0].as_py() for name in ("parameters", "depths"))
        return EncodedTexts(keys.view(KEY), vectors.reshape(len(table), depths, -1), parameters)
