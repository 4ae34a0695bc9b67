"""Files with a tag for each word, or with spans that give them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...corpora.corpus import TEST, TRAIN, Corpus, CorpusInfo
from ...forms.predictions import end_to_end
from ...messages import option
from ...portable.text.tokens import CASED, LIKE_TRAINING, as_word, word_places
from ...storage import Json
from ...user_files.accounting import Problem
from ...user_files.columns import ReadOptions
from ...user_files.files import OwnFiles
from ...user_files.formats.rows import Doubt, Table
from ...user_files.formats.tables import Sample
from ...user_files.labelled import LabelledFile
from ...user_files.readers.base import shortened
from ...user_files.readers.class_problems import alike_labels, one_test_class, rare_classes, untaught
from ...user_files.readers.classes import ClassesReader
from ...user_files.readers.signs import Sign
from ...user_files.reading import OwnCorpus
from ...user_files.records import Record, Records
from .form import Tags
from .reading.conll_files import conll_records
from .reading.problems import require_prefixes, rows_with_no_span, tag_problems
from .reading.spans import Places, spans_marked, split_at_edges, tags_of
from .reading.tag_columns import in_bio
from .reading.tag_tables import tag_records
from .reading.word_tables import word_records

_SPLIT_WORD = Doubt(
    "split word",
    "a span starts or ends inside what the model reads as one word",
    "That word was split for scoring, so the score may be a little higher than `predict` would earn.",
)


class TagReader(ClassesReader, task="tags"):
    certainty = 30
    suits = (Sign.SPANS,)
    summary = "a tag for each word"
    answer_key, row_name, noun, unit = "tags", "sentence", "tag", "word"

    def claim_lines(self, path: Path, wanted: ReadOptions) -> Records | None:
        return conll_records(path, wanted)

    def claim_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
        return tag_records(table, sample, wanted) or word_records(table, sample, wanted)

    def open_lines(self, path: Path, wanted: ReadOptions) -> Records | None:
        return self.claim_lines(path, wanted) or super().open_lines(path, wanted)

    def open_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records:
        if not (found := self.claim_table(table, sample, wanted)) and wanted.labelled:
            raise wanted.lacking(
                f"{table.path} has no tags that sentlab can find; give a word and its tag on each line, lists named "
                "`tokens` and `tags`, or a text and its `spans`, or name the columns with "
                f"{option('text')} and {option('label')}"
            )
        return found or super().open_table(table, sample, wanted)

    def tidied(self, rows: list[Record], source: Records, wanted: ReadOptions) -> list[Record]:
        return in_bio(rows, wanted.classes, source.account)

    def match_model(self, file: LabelledFile, classes: Collection[str]) -> None:
        super().match_model(file, classes)
        require_prefixes([file], classes)

    def match_training(self, shards: dict[str, list[LabelledFile]], options: OwnFiles) -> None:
        """Cut held-out texts with spans as a saved model would, where the training file came cut into words."""
        if not (shards[TRAIN][0].source.is_raw_text or options.tokenised):
            known = {word for file in shards[TRAIN] for row in file.rows for word in row.tokens or ()}
            for files in shards.values():
                files[:] = [cut_anew(file, lambda text: word_places(text, LIKE_TRAINING, known)) for file in files]

    def check_files(self, own: OwnCorpus) -> None:
        merged, taught = own.merged, own.shards[TRAIN]
        require_prefixes(taught, merged=merged)
        require_prefixes(own.every_file, {merged.get(tag, tag) for file in taught for tag in file.labels}, merged)

    def tokeniser(self, own: OwnCorpus) -> str:
        return CASED if own.source.is_raw_text else LIKE_TRAINING

    def target(self, row: Record, numbers: Mapping[str, int]) -> list[int]:
        return [numbers[tag] for tag in row.labels]

    def oddities(self, corpus: Corpus) -> Json:
        form = Tags(corpus.info.classes)
        taught, tested = (form.counts(corpus.targets[corpus.rows(split)]) for split in (TRAIN, TEST))
        return {
            "ill_formed": len(form.scheme.ill_formed(*end_to_end(corpus.targets))) if form.scheme else 0,
            "only_in_test": [form.classes[tag] for tag in np.flatnonzero((tested > 0) & (taught == 0))],
        }

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        yield from (*alike_labels(own), *rare_classes(own, "Tags"), *one_test_class(own), *untaught(own, by_word=True))
        yield from tag_problems(own, Tags(own.corpus.info.classes))

    def problems_in_scoring(self, file: LabelledFile) -> Iterator[Problem]:
        yield from rows_with_no_span(file.rows) if file.source.is_raw_text else ()

    def show_example(self, example: Json, answer: Any) -> str:
        return shortened([f"{token}/{tag}" for token, tag in zip(example["tokens"], answer, strict=True)])

    def input_columns(self, info: CorpusInfo) -> dict[str, str]:
        return {"tokens": "tokens"}


def cut_anew(file: LabelledFile, cut: Callable[[str], Places]) -> LabelledFile:
    """Return the file with its texts, if they came with spans, cut into the words that a model would read."""
    rows, noted = list(file.rows), file.source.account.doubts
    for number, row in enumerate(rows):
        if row.word_places:
            spans, whole = spans_marked(row.word_places, row.labels), cut(row.text)
            if (places := split_at_edges(whole, spans)) != whole and row.place not in noted[_SPLIT_WORD]:
                noted[_SPLIT_WORD].append(row.place)
            words, tags = [as_word(row.text[a:b]) for a, b in places], tuple(tags_of(row.text, places, spans))
            rows[number] = row._replace(tokens=words, listed=tags, word_places=places)
    return replace(file, rows=rows)
