"""Pick the sentence encoder for a user's texts."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..corpora.corpus import POOL, TRAIN, Corpus
from ..features.cache import encoded_texts
from ..features.encoded import keys_of
from ..features.hub import EncoderUnavailable
from ..features.sources import ENGLISH, MULTILINGUAL, OTHER_ENGLISH, locate
from ..metrics.metric import METRICS
from ..metrics.scores import Score
from ..models.linear.base import fit_quietly
from ..models.linear.encoder import standardising
from ..portable.text import pairs
from ..randomness import stream
from ..studies.race import as_merit, is_clearly_ahead
from ..training.machine import one_core
from ..user_files.language import is_english
from ..workspace import Workspace
from .retraining import can_learn_from

log = logging.getLogger(__name__)

NONE = "none"
# The sample on which the two English encoders are tried: as many rows as the characters allow, within bounds.
_FEWEST_ROWS, _MOST_ROWS, _CHARACTERS = 200, 600, 80_000
_FOLDS = 5
# The slower encoder must lead by this many standard errors.
LEAD_NEEDED = 1.5


@dataclass(frozen=True)
class EncoderRace:
    """How an encoder is judged: by a linear model on its vectors of a sample, which is cross-validated."""

    metric: str
    solver: Callable[[np.ndarray], Any]  # given the sample's targets, returns a scikit-learn estimator of them


def pick_encoder(given: str | None, corpus: Corpus, workspace: Workspace, race: EncoderRace | None) -> str | None:
    """Return the encoder's name or folder, or None if the user wants none or none can be had."""
    if given == NONE:
        return None
    if given:
        locate(given)
        return str(Path(given).expanduser().absolute()) if Path(given).expanduser().is_dir() else given
    english = is_english(corpus.sentences["text"].take(corpus.rows(TRAIN, POOL)).to_pylist())
    try:
        locate(name := ENGLISH if english else MULTILINGUAL)
    except EncoderUnavailable as error:
        log.warning("going on without an encoder: %s", error)
        return None
    if not english:
        log.info("the texts are not all English, so the encoder is %s", name)
    elif race:
        with suppress(EncoderUnavailable):
            name = _better_english(race, corpus, workspace)
    return name


def _better_english(race: EncoderRace, corpus: Corpus, workspace: Workspace) -> str:
    rows, form = corpus.rows(TRAIN, POOL), corpus.info.task_form
    rows = rows[stream(0, "rows for the encoders").permutation(len(rows))[:_MOST_ROWS]]
    columns = ["text", "pair"] if corpus.info.paired else ["text"]
    sides = [corpus.sentences[name].take(rows).to_numpy() for name in columns]
    within = np.count_nonzero(np.cumsum([sum(map(len, texts)) for texts in zip(*sides, strict=True)]) <= _CHARACTERS)
    rows = rows[: max(within, _FEWEST_ROWS)]
    texts, targets = np.concatenate([side[: len(rows)] for side in sides]), corpus.targets[rows]
    folds = np.unique(corpus.groups[rows], return_inverse=True)[1] % _FOLDS
    if not all(can_learn_from(targets[folds != fold], form) for fold in range(_FOLDS)):
        return ENGLISH

    def score(name: str) -> Score:
        vectors = _standard_vectors(texts, name, workspace)
        features = pairs.of_vectors(*np.split(vectors, 2)) if corpus.info.paired else vectors
        solver, answers = race.solver(targets), np.empty_like(targets)
        with one_core():
            for held in (folds == fold for fold in np.unique(folds)):
                answers[held] = fit_quietly(solver, features[~held], targets[~held]).predict(features[held])
        return form.score(form.given(rows, targets, answers), race.metric)

    # The likelier one comes last, and so stays in memory.
    other, quick = score(OTHER_ENGLISH), score(ENGLISH)
    is_ahead = is_clearly_ahead(as_merit(other, race.metric), as_merit(quick, race.metric), LEAD_NEEDED)
    chosen, metric = OTHER_ENGLISH if is_ahead else ENGLISH, METRICS[race.metric]
    first, second = metric.with_unit(quick.value), metric.with_unit(other.value)
    scores = f"{ENGLISH} gets {first} by {metric.title}, and the slower {OTHER_ENGLISH} {second}"
    log.info("of %d training rows, %s; the encoder is %s", len(rows), scores, chosen)
    return chosen


def _standard_vectors(texts: np.ndarray, encoder: str, workspace: Workspace) -> np.ndarray:
    encoded = encoded_texts(texts, locate(encoder), workspace.encoded, workspace.params.gpu_share > 0)
    vectors = encoded.vectors[encoded.places(keys_of(texts))[0]]
    standard = standardising(vectors)
    return (vectors - standard["centre"]) * standard["scale"]
