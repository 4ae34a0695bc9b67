"""Sample a file's distinct texts as it is read, without holding it.

A text's place in a sample is a hash of the text and the seed, and the lowest places are kept. So a text has one
chance however often it comes, and each round finds the same texts, whose vectors are in the cache.
"""

import hashlib
from array import array
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from ..user_files.few_labels.sampling import Lowest, normalised
from ..user_files.formats.suggested import RANDOM
from ..user_files.records import NO_TEXT, Record
from .texts import TextFile

HAS_A_LABEL = "having a label"
Key = tuple[int, int]  # two hashes, for two samples that have nothing to do with each other


def key_of(row: Record, seed: int) -> Key:
    """Return what is equal for texts that differ only in case and spaces."""
    plain = map(normalised, (row.text, row.pair))
    hashed = hashlib.blake2b("\t".join((str(seed), *plain)).encode(errors="replace"), digest_size=16).digest()
    return int.from_bytes(hashed[:8]), int.from_bytes(hashed[8:])


@dataclass
class Drawn:
    """Samples of a file's distinct texts, each in a random order."""

    pool: list[Record]  # to pick from
    random: list[Record]
    covered: list[Record]  # that have a label, and are no part of an earlier round's random share
    rows: int = 0
    passed_over: Counter[str] = field(default_factory=Counter)  # rows, by the reason


def draw(file: TextFile, pool: int, random: int, covered: int, done: Collection[Key], seed: int) -> Drawn:
    """Return samples of at most these sizes. No copy of a text that has a label, or is `done`, is in the first two."""
    barred = np.array([first for first, _ in done], np.uint64)
    drawn, labelled = _one_pass(file, (pool, random, covered), np.sort(barred), seed)
    if np.isin(np.array([key_of(row, seed)[0] for row in drawn.pool + drawn.random], np.uint64), labelled).any():
        drawn, _ = _one_pass(file, (pool, random, covered), np.union1d(barred, labelled), seed)
    return drawn


def _one_pass(file: TextFile, sizes: tuple[int, ...], barred: np.ndarray, seed: int) -> tuple[Drawn, np.ndarray]:
    """Also return the first hash of each row that has a label."""
    (pool, random, covered), labelled, passed_over, count = map(Lowest[Record], sizes), array("Q"), Counter[str](), 0

    def is_free(first: int) -> bool:
        place = barred.searchsorted(np.uint64(first))
        return place == len(barred) or int(barred[place]) != first

    for row in file.rows():
        count += 1
        if not row.text.strip() or ("pair" in file.read and not row.pair.strip()):
            passed_over[NO_TEXT] += 1
            continue
        first, second = key_of(row, seed)
        if file.has_label(row):
            passed_over[HAS_A_LABEL] += 1
            labelled.append(first)
            if covered.wants(first) and file.how_chosen(row) != RANDOM:
                covered.add(first, row)
            continue
        for sample, place in ((pool, first), (random, second)):
            if sample.wants(place) and is_free(first):
                sample.add(place, row)
    return Drawn(pool.items, random.items, covered.items, count, passed_over), np.array(labelled, np.uint64)
