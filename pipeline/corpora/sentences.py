"""Turn labelled sentences into an Arrow table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from ..storage import Json
from .corpus import Corpus, CorpusInfo

_WORDS = pa.list_(pa.string())
SCHEMA = pa.schema([("split", pa.string()), ("text", pa.string()), ("tokens", _WORDS), ("label", pa.int32())])
# Python objects take many times the room of Arrow's, so only this many rows are held as objects.
ROWS_PER_BATCH = 2000


class Sentence(NamedTuple):
    split: str
    text: str
    label: float | Sequence[int] | str
    pair: str = ""  # the second text
    tokens: Sequence[str] | None = None  # if they come with the text, as they must for tags
    cells: Sequence[str] | None = None  # one for each of the corpus's `inputs`


def build_corpus(info: CorpusInfo, sentences: Iterable[Sentence], tokenise: Callable[[str], list[str]]) -> Corpus:
    def as_row(sentence: Sentence) -> Json:
        row = sentence._asdict() | {"tokens": sentence.tokens or tokenise(sentence.text)}
        return row | {"pair_tokens": tokenise(sentence.pair)} if info.paired else row

    schema = SCHEMA.set(SCHEMA.get_field_index("label"), pa.field("label", info.task_form.column_type))
    if info.paired:
        schema = schema.append(pa.field("pair", pa.string())).append(pa.field("pair_tokens", _WORDS))
    if info.inputs:
        schema = schema.append(pa.field("cells", _WORDS))
    return Corpus(info, table_of(map(as_row, sentences), schema))


def table_of(rows: Iterator[Json], schema: pa.Schema) -> pa.Table:
    batches = iter(lambda: list(islice(rows, ROWS_PER_BATCH)), [])
    return pa.concat_tables(pa.Table.from_pylist(batch, schema) for batch in batches)
