"""Turn labelled sentences into an Arrow table."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from sentlab.pipeline.corpora.corpus import Corpus, CorpusInfo

SCHEMA = pa.schema(
    [("split", pa.string()), ("text", pa.string()), ("tokens", pa.list_(pa.string())), ("label", pa.int32())]
)
# Python objects take many times the room of Arrow's, so only this many rows are held as objects.
ROWS_PER_BATCH = 2000


class Sentence(NamedTuple):
    split: str
    text: str
    label: int


def build_corpus(info: CorpusInfo, sentences: Iterable[Sentence], tokenise: Callable[[str], list[str]]) -> Corpus:
    rows = (sentence._asdict() | {"tokens": tokenise(sentence.text)} for sentence in sentences)
    tables = []
    while batch := list(islice(rows, ROWS_PER_BATCH)):
        tables.append(pa.Table.from_pylist(batch, SCHEMA))
    return Corpus(info, pa.concat_tables(tables))
