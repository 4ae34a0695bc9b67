"""Files of texts, each with the text that is to be written for it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import regex

from ...corpora.corpus import TRAIN, CorpusInfo
from ...forms.base import Scoring
from ...messages import SentlabError, counted, option
from ...portable.text.tokens import CHARACTERS, WRITTEN, is_already_cut, is_spelt_out, lacks_spaces, plain_spaces
from ...storage import Json
from ...user_files.accounting import Problem, some
from ...user_files.columns import ReadOptions
from ...user_files.formats.rows import Table
from ...user_files.formats.tables import Sample
from ...user_files.readers.generation import GenerationReader, with_languages_apart
from ...user_files.reading import OwnCorpus
from ...user_files.records import NO_TARGET, Record, Records
from .parallel import is_source_and_target, pair_records, parallel_records

_WORDS_THAT_BLEU_NEEDS = 4
_MOST_FOREIGN = 0.2  # of Chinese targets, those that may quote Japanese or Korean
_CHARACTERS_SHOWN = 120
_UNEVEN = 2.5


class Seq2SeqReader(GenerationReader, task="seq2seq"):
    certainty = 40
    own_options = ("target",)
    summary = "to write a target for each text"
    answer_key = noun = "target"
    conflict_cure = "A model learns from them all, but each is scored alone, so no output can match them all."
    longest = 1000

    def claims_options(self, wanted: ReadOptions) -> bool:
        return bool(wanted.target or wanted.target_file)

    def claim_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records | None:
        is_open = not (wanted.text or wanted.label or wanted.pair)
        return pair_records(table, wanted) if is_open and is_source_and_target(sample) else None

    def check_options(self, wanted: ReadOptions) -> None:
        super().check_options(wanted)
        if wanted.target_file and (wanted.text or wanted.group):
            raise SentlabError(
                f"{option('target')} {wanted.target_file} is a file of lines, so there are no columns; "
                f"leave out {option('text')} and {option('group')}"
            )

    def open(self, path: Path, wanted: ReadOptions) -> Records:
        if not wanted.labelled:
            return super().open(path, wanted)
        if wanted.target_file:
            return parallel_records(path, wanted.target_file, wanted.encodings)
        return pair_records(wanted.table_at(path), wanted)

    def open_table(self, table: Table, sample: Sample, wanted: ReadOptions) -> Records:
        return super().open_table(with_languages_apart(table), sample, wanted)

    def completed(self, records: Iterator[Record], source: Records) -> Iterator[Record]:
        for record in records:
            target, flaw = plain_spaces(record.target), None
            if not target:
                flaw = NO_TARGET
            elif max(len(record.text), len(target)) > self.longest:
                flaw = f"having over {self.longest:,} characters, the limit of a source or a target"
            yield record._replace(label="", target=target, flaw=flaw)

    def tokeniser(self, own: OwnCorpus) -> str:
        return CHARACTERS if is_spelt_out([row.text for row in own.files[TRAIN].rows]) else WRITTEN

    def info(self, own: OwnCorpus) -> CorpusInfo:
        scoring = _scoring([row.target for row in own.files[TRAIN].rows], own.options.tokenised)
        return super().info(own).model_copy(update={"scoring": scoring})

    def target(self, row: Record, numbers: Mapping[str, int]) -> str:
        return row.target

    def problems(self, own: OwnCorpus) -> Iterator[Problem]:
        if 2 * (lists := sum(row.target.startswith(('["', "['")) for row in own.rows)) > len(own.rows):
            what = "The targets are lists, and are learnt with their brackets."
            yield Problem("listed targets", lists, what, "If each item is a target, give it a row.")
        if rows := uneven_rows(own).tolist():
            places = some(list(map(own.place, rows)))
            what = f"{counted(len(rows), 'row')} with a target of an odd length for its source: {places}."
            yield Problem("uneven pairs", len(rows), what, "They are kept; check that no line has slipped.")

    def show_example(self, example: Json, answer: Any) -> str:
        return f"{example['text'][:_CHARACTERS_SHOWN]}  ->  {answer[:_CHARACTERS_SHOWN]}"

    def input_columns(self, info: CorpusInfo) -> dict[str, str]:
        return {"text": "source"}


def uneven_rows(own: OwnCorpus) -> np.ndarray:
    """Return the rows whose target is so long or short that it may belong to another source, the likeliest first."""
    # The constant spares short texts, whose ratios vary most.
    ratios = np.log([(len(row.target) + 10) / (len(row.text) + 10) for row in own.rows])
    factors = np.exp(np.abs(ratios - np.median(ratios)))
    order = np.argsort(-factors, kind="stable")
    return order[factors[order] > max(_UNEVEN, np.median(factors) ** 8)]


def _scoring(targets: list[str], tokenised: bool) -> Scoring:
    def share_with(script: str) -> float:
        return sum(map(bool, map(regex.compile(script).search, targets))) / len(targets)

    if tokenised:
        words = "none"
    elif share_with(r"\p{Han}") > 0.5 and share_with(r"[\p{Hiragana}\p{Katakana}\p{Hangul}]") < _MOST_FOREIGN:
        words = "zh"
    elif share_with(r"[\p{Hiragana}\p{Katakana}]") > 0.5 or lacks_spaces(targets):
        words = "char"  # sacrebleu's `zh` leaves runs of kana or Thai whole, and its Japanese needs a dictionary
    else:
        words = "none" if is_already_cut(targets) else "13a"
    lengths = [len(target if words in ("zh", "char") else target.split()) for target in targets]
    # In an alphabet such as Thai's, the four characters that BLEU matches are often less than a word.
    is_spelt = words == "char" and share_with(r"[\p{Han}\p{Hiragana}\p{Katakana}]") <= 0.5
    return Scoring(metric="chrf" if is_spelt or np.median(lengths) < _WORDS_THAT_BLEU_NEEDS else "bleu", words=words)
