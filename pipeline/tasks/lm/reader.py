"""The texts of a language model: those of a table or, in any other file, its lines, whatever they hold."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from ...corpora.corpus import TRAIN, Corpus, CorpusInfo
from ...corpora.sentences import Sentence, build_corpus
from ...portable.text.tokens import AS_SPACED, TOKENISERS, WRITTEN, is_already_cut, written_tokens
from ...user_files.accounting import Problem
from ...user_files.columns import ReadOptions
from ...user_files.formats.header import ROWS_LOOKED_AT
from ...user_files.formats.rows import Table
from ...user_files.formats.tables import DELIMITED, NOT_DELIMITED
from ...user_files.formats.text_files import file_lines, suffix_of
from ...user_files.readers.generation import GenerationReader, not_blank, with_languages_apart
from ...user_files.readers.signs import Sign
from ...user_files.reading import OwnCorpus
from ...user_files.records import Record, Records, plain_records, table_records

_WORDS_IN_A_PARAGRAPH = 100


class LanguageReader(GenerationReader, task="lm"):
    suits = (Sign.BARE_TEXTS,)
    summary = "to predict the next word of a line"
    answer_key = None
    longest = 10_000

    def open(self, path: Path, wanted: ReadOptions) -> Records:
        is_table = suffix_of(path) in (*DELIMITED, *NOT_DELIMITED) or wanted.text
        table = with_languages_apart(wanted.table_at(path)) if is_table else None
        if table and (wanted.text or not _is_only_lines(table)):
            source = table_records(table, replace(wanted, labelled=False).find(table))
        else:
            source = plain_records(str(path), file_lines(path, wanted.encoding))
            if wanted.labelled:
                source = replace(source, rows=not_blank(source.rows, source.account))
        return replace(source, complete=self._as_a_sentence)

    def _as_a_sentence(self, row: Record) -> Record:
        if len(row.text) > self.longest:
            return row._replace(flaw=f"having over {self.longest:,} characters, the limit of a language model's line")
        return row._replace(flaw=None if written_tokens(row.text) else "having no words")

    def tokeniser(self, own: OwnCorpus) -> str:
        return AS_SPACED if is_already_cut([row.text for row in own.files[TRAIN].rows]) else WRITTEN

    def build(self, info: CorpusInfo, splits: list[str], rows: list[Record], numbers: Mapping[str, int]) -> Corpus:
        tokenise = TOKENISERS[info.tokeniser]

        def sentence(split: str, row: Record) -> Sentence:
            tokens = tokenise(row.text)
            return Sentence(split, row.text.strip(), len(tokens) + 1, tokens=tokens)

        return build_corpus(info, map(sentence, splits, rows), tokenise)

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        if (usual := int(np.median(own.corpus.targets)) - 1) > _WORDS_IN_A_PARAGRAPH:
            what = f"The usual line has {usual:,} tokens, and is learnt and written as one text."
            yield Problem("long lines", 0, what, "For a model of sentences, put each on its own line.")


def _is_only_lines(table: Table) -> bool:
    """Say whether a table has no header and rows of several widths: its commas then belong to its sentences."""
    widths = {len(row.cells) for row in islice(table.rows(), ROWS_LOOKED_AT) if not row.is_blank}
    return table.unit == "line" and not table.header and len(widths) > 1
