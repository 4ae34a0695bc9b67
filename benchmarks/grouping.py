"""How long it takes to find the near-copies in a file, as the file grows."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.honesty.files import altered, corpus
from sentlab.pipeline.user_files.together.near_copies import near_copies

_ROWS = (10_000, 100_000, 400_000)
_SENTENCES = {"Short texts": 1, "Long texts": 15}
_MOST_SENTENCES = 1_500_000


def measure() -> Iterator[str]:
    yield "Seconds to find the near-copies, where half of the rows are one.\n"
    yield f"| Rows | {' | '.join(f'{rows:,}' for rows in _ROWS)} |\n|---{'|--:' * len(_ROWS)}|"
    for name, sentences in _SENTENCES.items():
        cells = [f"{_seconds(rows, sentences):.1f}" if rows * sentences <= _MOST_SENTENCES else "" for rows in _ROWS]
        yield f"| {name} | {' | '.join(cells)} |"


def _seconds(rows: int, sentences: int) -> float:
    """Texts are made of the halves of real sentences, since no corpus has so many."""
    random, real = np.random.default_rng(0), [text.split() for text in corpus("subj")["text"]]
    halves = [" ".join(half) for words in real for half in (words[: len(words) // 2], words[len(words) // 2 :])]
    texts = [" ".join(halves[n] for n in row) for row in random.integers(len(halves), size=(rows // 2, 2 * sentences))]
    words = [word for sentence in real for word in sentence]
    texts += [altered(text, words, random) for text in texts]
    started = time.process_time()
    near_copies(texts)
    return time.process_time() - started
