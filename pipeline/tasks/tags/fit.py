"""Suit the work of `fit` to the size of a file of tags, several labels or pairs, so that it ends in minutes."""

import pyarrow.compute as pc

from ..corpora.corpus import POOL, TRAIN, Corpus
from ..forms.base import LABEL, TAGS

# Beyond these, a fifth of the file is enough to test on, and folds would take five times as long.
_MOST_TAGGED_WORDS_FOR_FOLDS, _MOST_ROWS_FOR_FOLDS = 25_000, 10_000
_USUAL_WORDS, _USUAL_EPOCHS, _FEWEST_EPOCHS, _MOST_EPOCHS = 200_000, 8, 3, 30
# Words times tags. This much takes the feature CRF one or two minutes.
_MOST_WORK_FOR_THE_CRF = 6_000_000
# Fine-tuning a tagger starts with a random head, which needs this many steps whatever the file's size.
_FEWEST_TUNING_STEPS, _MOST_TUNING_EPOCHS = 250, 20


def training_words(corpus: Corpus) -> int:
    return int(pc.list_value_length(corpus.sentences["tokens"]).to_numpy()[corpus.rows(TRAIN, POOL)].sum())


def is_large_enough_for_one_split(corpus: Corpus) -> bool:
    if corpus.info.folds == 1 or corpus.info.task == LABEL:
        return False
    if corpus.info.form == TAGS:
        return training_words(corpus) > _MOST_TAGGED_WORDS_FOR_FOLDS
    return len(corpus.sentences) > _MOST_ROWS_FOR_FOLDS


def tagger_epochs(corpus: Corpus) -> int:
    """Return more epochs for a smaller file, though not so many that it takes as long."""
    epochs = round(_USUAL_EPOCHS * (_USUAL_WORDS / training_words(corpus)) ** 0.45)
    return min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS)


def tuning_epochs(corpus: Corpus, usual: int, batch_size: int) -> int:
    if corpus.info.form != TAGS:
        return usual
    needed = round(_FEWEST_TUNING_STEPS * batch_size / len(corpus.rows(TRAIN, POOL)))
    return min(max(needed, usual), _MOST_TUNING_EPOCHS)


def is_too_much_for_the_crf(corpus: Corpus) -> bool:
    return training_words(corpus) * len(corpus.info.classes) > _MOST_WORK_FOR_THE_CRF
