"""Line a source's vectors up with each corpus's vocabulary, and say how much of the corpus they cover."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpora.corpus import PHRASES_ONLY, POOL, TRAIN, Corpus
from ..messages import SentlabError
from ..storage import Json
from .sources import CORPUS, PUBLISHED, VectorSource
from .spacy_model import read_spacy
from .vector_file import read_vector_file
from .vocabulary import UNKNOWN, Vocabulary, WordVectors
from .word2vec import TextFile, Tokenise, train_word2vec

log = logging.getLogger(__name__)

RowsByWord = dict[str, np.ndarray]


class NoWordsFound(SentlabError):
    pass


@dataclass(frozen=True)
class EmbedJob:
    corpus: Corpus
    vocabulary: Vocabulary
    tokenise: Tokenise
    out: Path


def embed(corpora: Sequence[EmbedJob], source: VectorSource, downloaded: Path | None) -> None:
    """Save unscaled `WordVectors` for each job. `downloaded` is the located `source.download`, if it has one."""
    source.check()
    if not corpora:
        return
    for jobs, rows in _rows_for_jobs(corpora, source, downloaded):
        for job in jobs:
            vectors = _line_up(job, rows, source)
            about = _describe(job, vectors, source)
            vectors.save(job.out, about)
            log.info(_coverage_line(job, about))


def _rows_for_jobs(
    jobs: Sequence[EmbedJob], source: VectorSource, downloaded: Path | None
) -> Iterator[tuple[Sequence[EmbedJob], RowsByWord]]:
    """Read or train once for each group of jobs that can share the work."""
    if source.source == CORPUS:
        for job in jobs:
            rows = job.corpus.rows(TRAIN, PHRASES_ONLY, POOL)
            text = [tokens for column in _token_columns(job) for tokens in column.take(rows).to_pylist()]
            yield [job], train_word2vec(text, source, _wanted([job]))
    elif source.spacy_model is not None:
        yield jobs, read_spacy(source.spacy_model, _wanted(jobs))
    elif source.file is None:
        assert downloaded is not None, "locate source.download first"
        yield jobs, read_vector_file(downloaded, _wanted(jobs), PUBLISHED[source.source].member)
    elif source.is_trained:
        for tokenise in dict.fromkeys(job.tokenise for job in jobs):
            alike = [job for job in jobs if job.tokenise == tokenise]
            yield alike, train_word2vec(TextFile(source.file, tokenise), source, _wanted(alike))
    else:
        yield jobs, read_vector_file(source.file, _wanted(jobs))


def _token_columns(job: EmbedJob) -> list[pa.ChunkedArray]:
    return [job.corpus.sentences[name] for name in ("tokens", "pair_tokens")[: 1 + job.corpus.info.paired]]


def _forms(word: str) -> tuple[str, ...]:
    """Return the spellings under which to look a word up, best first."""
    return () if word == UNKNOWN else (word, word.capitalize(), word.lower())


def _wanted(jobs: Iterable[EmbedJob]) -> set[str]:
    return {form for job in jobs for word in job.vocabulary.words.to_pylist() for form in _forms(word)}


def _line_up(job: EmbedJob, rows: RowsByWord, source: VectorSource) -> WordVectors:
    matches = [next((form for form in _forms(word) if form in rows), None) for word in job.vocabulary.words.to_pylist()]
    found = np.array([form is not None for form in matches])
    if not found[: job.vocabulary.token_count].any():
        raise NoWordsFound(
            f"vectors {source.source!r} have none of the words of {job.corpus.info.name}; "
            "choose vectors of the same language, or 'corpus' to train your own"
        )
    forms = [form for form in matches if form is not None]
    matrix = np.zeros((len(matches), len(rows[forms[0]])), np.float32)
    matrix[found] = [rows[form] for form in forms]
    if (faulty := np.flatnonzero(~np.isfinite(matrix).all(axis=1))).size:
        raise SentlabError(
            f"vectors {source.source!r} hold NaN or infinity for {matches[faulty[0]]!r}; repair them or choose others"
        )
    return WordVectors(matrix, found)


def _describe(job: EmbedJob, vectors: WordVectors, source: VectorSource) -> Json:
    words = job.vocabulary.token_count - 1
    found = int(vectors.found[: job.vocabulary.token_count].sum())
    running_tokens = pc.list_flatten(pa.chunked_array([part for of in _token_columns(job) for part in of.chunks]))
    covered = pc.is_in(running_tokens, job.vocabulary.words.filter(vectors.found))
    return {
        "source": source.source,
        "dim": vectors.matrix.shape[1],
        "words": words,
        "found": found,
        "word_coverage": found / words,
        "token_coverage": pc.sum(covered).as_py() / len(running_tokens),
        "sd": float(vectors.matrix[vectors.found].std(dtype=np.float64)),
        "saw_test_text": source.source == CORPUS and len(job.corpus.rows(POOL)) > 0,
    }


def _coverage_line(job: EmbedJob, about: Json) -> str:
    return (
        f"{job.corpus.info.name}: {about['source']} has {about['found']:,} of {about['words']:,} words "
        f"({about['word_coverage']:.1%}), {about['token_coverage']:.1%} of running tokens"
        + ("; trained on the text of the test folds too" if about["saw_test_text"] else "")
    )
