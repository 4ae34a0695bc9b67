"""Pick the sentence encoder for a user's texts."""

import logging
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..corpora.corpus import POOL, TRAIN, Corpus
from ..features.cache import encoded_texts
from ..features.encoded import keys_of
from ..features.hub import EncoderUnavailable
from ..features.sources import ENGLISH, MULTILINGUAL, OTHER_ENGLISH, locate
from ..forms.base import LABEL
from ..metrics.scores import Score, accuracy
from ..models.linear.base import fit_quietly
from ..models.linear.encoder import logistic_regression, standardising
from ..randomness import stream
from ..studies.race import is_clearly_ahead
from ..training.machine import one_core
from ..user_files.language import is_english
from ..workspace import Workspace

log = logging.getLogger(__name__)

NONE = "none"
# The sample on which the two English encoders are tried: as many rows as the characters allow, within bounds.
_FEWEST_ROWS, _MOST_ROWS, _CHARACTERS = 200, 600, 80_000
_FOLDS = 5
# The slower encoder must lead by this many standard errors.
LEAD_NEEDED = 1.5


def pick_encoder(given: str | None, corpus: Corpus, workspace: Workspace) -> str | None:
    """Return the encoder's name or folder, or None if the user wants none or none can be had."""
    if given == NONE:
        return None
    if given:
        locate(given)
        return str(Path(given).expanduser().absolute()) if Path(given).expanduser().is_dir() else given
    rows = corpus.sentences.select(["text", "label", "group"]).take(corpus.rows(TRAIN, POOL))
    texts, labels, groups = (column.to_numpy() for column in rows.columns)
    english = is_english(texts.tolist())
    try:
        locate(name := ENGLISH if english else MULTILINGUAL)
    except EncoderUnavailable as error:
        log.warning("going on without an encoder: %s", error)
        return None
    if not english:
        log.info("the texts are not all English, so the encoder is %s", name)
        return name
    if corpus.info.task != LABEL:
        return name
    with suppress(EncoderUnavailable):
        name = _better_english(texts, labels, groups, workspace)
    return name


def _better_english(texts: np.ndarray, labels: np.ndarray, groups: np.ndarray, workspace: Workspace) -> str:
    order = stream(0, "rows for the encoders").permutation(len(texts))
    within = np.count_nonzero(np.cumsum([len(text) for text in texts[order[:_MOST_ROWS]]]) <= _CHARACTERS)
    sample = order[: max(within, _FEWEST_ROWS)]
    texts, labels, folds = texts[sample], labels[sample], np.unique(groups[sample], return_inverse=True)[1] % _FOLDS
    if any(len(set(labels[folds != fold])) < 2 for fold in range(_FOLDS)):
        return ENGLISH
    # The likelier one comes last, and so stays in memory.
    other, quick = (_score(name, texts, labels, folds, workspace) for name in (OTHER_ENGLISH, ENGLISH))
    chosen = OTHER_ENGLISH if is_clearly_ahead(other, quick, LEAD_NEEDED) else ENGLISH
    scores = f"{ENGLISH} gets {quick.value:.0%} right, and the slower {OTHER_ENGLISH} {other.value:.0%}"
    log.info("of %d training rows, %s; the encoder is %s", len(sample), scores, chosen)
    return chosen


def _score(name: str, texts: np.ndarray, labels: np.ndarray, folds: np.ndarray, workspace: Workspace) -> Score:
    encoded = encoded_texts(texts, locate(name), workspace.encoded, workspace.params.gpu_share > 0)
    vectors = encoded.vectors[encoded.places(keys_of(texts))[0]]
    standard = standardising(vectors)
    vectors, predicted = (vectors - standard["centre"]) * standard["scale"], np.empty_like(labels)
    solver = logistic_regression(len(set(labels)))
    with one_core():
        for held in (folds == fold for fold in np.unique(folds)):
            predicted[held] = fit_quietly(solver, vectors[~held], labels[~held]).predict(vectors[held])
    return accuracy(labels, predicted)
