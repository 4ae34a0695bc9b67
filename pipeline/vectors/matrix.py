"""Word vectors lined up with a vocabulary, and their folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..storage import Json, atomic_folder, file_sha256, read_table, write_json, write_table


@dataclass(frozen=True)
class WordVectors:
    """A vector for each word of a vocabulary, and whether the source had that word.

    Row i is word i's vector, as the source has it. Rows that the source lacks are zero.
    """

    matrix: np.ndarray
    found: np.ndarray

    def save(self, folder: Path, about: Json) -> None:
        rows = pa.FixedSizeListArray.from_arrays(self.matrix.reshape(-1), self.matrix.shape[1])
        with atomic_folder(folder) as scratch:
            write_table(scratch / "vectors.arrow", pa.table({"vector": rows, "found": self.found}))
            write_json(scratch / "vectors.json", {**about, "hash": file_sha256(scratch / "vectors.arrow")[:16]})

    @staticmethod
    def load(folder: Path) -> "WordVectors":
        table = read_table(folder / "vectors.arrow", mapped=True)
        matrix = table["vector"].chunk(0).flatten().to_numpy().reshape(len(table), -1)
        return WordVectors(matrix, table["found"].to_numpy())
