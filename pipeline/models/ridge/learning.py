"""Learn what the blocks of features need from the training rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from ...portable.ridge.blocks import COLUMNS, MEANING, WORDS, Blocks, Rows, of_words
from ...portable.ridge.features import as_numbers, category_key
from ...portable.tasks import Kind
from ...portable.text.hashing import HashedTerms
from ...portable.text.pairs import BLOCKS_PER_TERM
from ...randomness import stream
from ..counting.coefficients import from_scipy, to_scipy
from ..identifiers import FEWEST_TEXTS
from ..linear.terms import learn_terms

_MOST_CATEGORIES, _STRETCHES = 300, 8


@dataclass
class LearningBlocks(Blocks):
    waves: int = 0

    def array(self, name: str, learnt_from: np.ndarray) -> np.ndarray:
        """Learn the mean of the rows that are not empty."""
        filled = learnt_from[learnt_from.any(axis=1)]
        self.arrays[name] = filled.mean(axis=0) if len(filled) else np.ones(learnt_from.shape[1], np.float32)
        return self.matrix(name)

    def frequencies(self, size: int) -> np.ndarray:
        self.arrays[f"frequencies.{size}"] = orthogonal_frequencies(size, self.waves)
        return super().frequencies(size)

    @property
    def centre(self) -> np.ndarray:
        """What was taken off the first text column's vectors, on the scale of `Placed.directions`."""
        names = [f"{MEANING}.{number}.0" for number in range(len(self.encoders))]
        scaled = [self.arrays[f"{name}.centre"] / self.arrays[f"{name}.radius"] for name in names]
        return np.hstack(scaled) * len(names) ** -0.5

    def learn_columns(self, rows: Rows, kinds: Sequence[Kind]) -> None:
        for number, (cells, kind) in enumerate(zip(rows.features, kinds, strict=True)):
            if kind == "category":
                commonest = Counter(filter(None, map(category_key, cells))).most_common(_MOST_CATEGORIES)
                known = HashedTerms.of([value for value, count in commonest if count >= FEWEST_TEXTS])
                self.arrays |= known.sorted()[0].as_weights(f"{COLUMNS}.{number}")
            else:
                numbers = (numbers := as_numbers(cells))[np.isfinite(numbers)]
                knots = np.quantile(numbers, np.linspace(0, 1, _STRETCHES + 1)) if len(numbers) else np.zeros(1)
                self.arrays[f"{COLUMNS}.{number}.knots"] = np.unique(knots)

    def words(self, rows: Rows, most_terms: int) -> Iterator[tuple[str, sparse.csr_array]]:
        # A held-out row's own terms count towards its length, with this idf, so a new text's must too.
        self.arrays["unknown_idf"] = unknown = np.array([1 + np.log((1 + len(rows.texts[0])) / 2)], np.float32)
        most = most_terms // len(rows.texts) // (BLOCKS_PER_TERM if rows.paired else 1)
        for column, texts in enumerate(rows.texts):
            terms, features = learn_terms(texts, most, float(unknown[0]))
            self.arrays |= {f"{WORDS}.{column}.{name}": array for name, array in terms.as_weights().items()}
            features.sort_indices()
            yield f"{WORDS}.{column}", to_scipy(of_words(from_scipy(features), rows.paired))


@lru_cache(maxsize=4)
def orthogonal_frequencies(size: int, count: int) -> np.ndarray:
    """Return Gaussian frequencies at right angles to each other, which need far fewer for the same error (Yu 2016).

    They are the same for every seed, so the model has no randomness.
    """
    random = stream(0, "frequencies")
    widths = [min(size, count - start) for start in range(0, count, size)]
    axes = np.hstack([np.linalg.qr(random.standard_normal((size, width), np.float32))[0] for width in widths])
    return (axes * np.sqrt(random.chisquare(size, count))).astype(np.float16)
