"""Reading vector files of the published sizes, beside the least that reading them could cost."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.race import alone
from sentlab.pipeline.catalog.recipes import recipe_for
from sentlab.pipeline.corpora.corpus import TRAIN
from sentlab.pipeline.corpora.sentences import Sentence, build_corpus
from sentlab.pipeline.randomness import stream
from sentlab.pipeline.vectors.embed import EmbedJob, embed
from sentlab.pipeline.vectors.sources import VectorSource
from sentlab.pipeline.vectors.vector_file import BLOCK_BYTES
from sentlab.pipeline.vectors.vocabulary import Vocabulary

_DIM, _KEPT, _BLOCK_ROWS = 300, 20_000, 10_000
_BINARY_ROWS, _TEXT_ROWS = 3_000_000, 400_000


def measure() -> Iterator[str]:
    yield f"| file; {_KEPT:,} words kept | `embed`, s | peak MB | beside | s | ratio |\n|---|--:|--:|---|--:|--:|"
    cases = (
        ("word2vec binary, gzip", "news.gz", _BINARY_ROWS, _write_binary, "decompressing it", _decompress),
        ("GloVe text", "glove.txt", _TEXT_ROWS, _write_text, "parsing every number", _parse_all),
    )
    for title, name, rows, write, rival_title, rival in cases:
        with TemporaryDirectory() as folder:
            write(path := Path(folder, name))
            ours, theirs = alone(_embed, path, rows), alone(rival, path)
            cells = f"{ours.seconds:.1f} | {ours.peak_megabytes:.0f} | {rival_title} | {theirs.seconds:.1f}"
            size = f"{rows:,} x {_DIM}, {path.stat().st_size / 1e9:.1f} GB"
            yield f"| {title}, {size} | {cells} | {ours.seconds / theirs.seconds:.2f} |"


def _block() -> np.ndarray:
    """Return the random vectors that the generated files repeat.

    They are far longer than gzip's window, so repeating them does not help compression.
    """
    return stream(0, "vectors").normal(0, 0.15, (_BLOCK_ROWS, _DIM)).astype("<f4")


def _write_binary(path: Path) -> None:
    # Short mantissas bring the compressed size near the published file's.
    rows = [row.tobytes() for row in _block().view("<u4") & 0xFFFF0000]
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.write(b"%d %d\n" % (_BINARY_ROWS, _DIM))
        for first in range(0, _BINARY_ROWS, _BLOCK_ROWS):
            file.write(b"".join(b"w%d %b" % numbered for numbered in enumerate(rows, first)))


def _write_text(path: Path) -> None:
    rows = [" ".join(f"{value:.5f}" for value in row) for row in _block().tolist()]
    with path.open("w") as file:
        file.writelines(f"w{word} {rows[word % _BLOCK_ROWS]}\n" for word in range(_TEXT_ROWS))


def _embed(path: Path, rows: int) -> None:
    sentences = (Sentence(TRAIN, f"w{word}", 0) for word in range(0, rows, rows // _KEPT))
    corpus = build_corpus(recipe_for("trec").info.model_copy(update={"name": "generated"}), sentences, str.split)
    job = EmbedJob(corpus, Vocabulary.of(corpus), str.split, path.with_name("out"))
    embed([job], VectorSource(source=str(path)), None)


def _decompress(path: Path) -> None:
    with gzip.open(path) as file:
        while file.read(BLOCK_BYTES):
            pass


def _parse_all(path: Path) -> None:
    np.loadtxt(path, np.float32, usecols=range(1, _DIM + 1))
