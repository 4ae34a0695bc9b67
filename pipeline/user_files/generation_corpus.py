"""Build the corpus of a model that writes from a user's rows.

It has one split for every seed and arm, since a language model's vocabulary follows from its training rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import regex

from ..corpora.corpus import DEV, TEST, TRAIN, Corpus, CorpusInfo
from ..corpora.sentences import Sentence, build_corpus
from ..corpora.splits import hold_out
from ..forms.base import LM, Scoring
from ..portable.text.tokens import (
    AS_SPACED,
    CHARACTERS,
    TOKENISERS,
    WRITTEN,
    is_already_cut,
    is_spelt_out,
    lacks_spaces,
)
from ..randomness import stream
from .records import Record

# A split that is drawn takes one row in ten, or from a large file about this many.
_FEWEST_PARTS, _ROWS_HELD_OUT = 10, 1000
_FEWEST_GROUPS_HELD_OUT = 3
_WORDS_THAT_BLEU_NEEDS = 4
_MOST_FOREIGN = 0.2  # of Chinese targets, those that may quote Japanese or Korean


def writing_corpus(info: CorpusInfo, splits: Sequence[str], rows: Sequence[Record], tokenised: bool) -> Corpus:
    trained = [row for split, row in zip(splits, rows, strict=True) if split == TRAIN]
    texts = [row.text for row in trained]
    if info.form == LM:
        info = info.model_copy(update={"tokeniser": AS_SPACED if tokenised or is_already_cut(texts) else WRITTEN})
    else:
        tokeniser = AS_SPACED if tokenised else CHARACTERS if is_spelt_out(texts) else WRITTEN
        info = info.model_copy(
            update={"tokeniser": tokeniser, "scoring": _scoring([row.target for row in trained], tokenised)}
        )
    tokenise = TOKENISERS[info.tokeniser]

    def sentence(split: str, row: Record) -> Sentence:
        tokens = tokenise(row.text)
        return Sentence(split, row.text.strip(), len(tokens) + 1 if info.form == LM else row.target, tokens=tokens)

    return build_corpus(info, map(sentence, splits, rows), tokenise)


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


def with_held_out_rows(corpus: Corpus, test_parts: int | None) -> Corpus:
    """Draw whichever of dev and test the files lack from the training rows. The test split is one of `test_parts`."""
    splits, rows = corpus.sentences["split"].to_numpy().copy(), corpus.rows(TRAIN)
    lacking = [split for split in (TEST, DEV) if split not in splits]
    for split in lacking:
        parts = (split == TEST and test_parts) or max(_FEWEST_PARTS, len(rows) // _ROWS_HELD_OUT)
        parts = min(parts, len(np.unique(corpus.sentences["group"].to_numpy()[rows])) // _FEWEST_GROUPS_HELD_OUT)
        if parts > 1:
            # The last part, since the first takes the largest group.
            rows, held = hold_out(corpus, rows, parts, parts - 1, stream(0, f"{split} rows"))
            splits[held] = split
    info = corpus.info.model_copy(update={"test_is_drawn": TEST in lacking})
    return replace(corpus, info=info, sentences=corpus.sentences.set_column(0, "split", pa.array(splits, pa.string())))
