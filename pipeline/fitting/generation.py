"""The arms that `fit` compares for a language model or sequence-to-sequence, and how long each trains.

The work is reckoned from the file's size and not from a clock, so that the same file gives the same model anywhere.
"""

from dataclasses import dataclass
from math import ceil

from ..corpora.corpus import TRAIN, Corpus
from ..corpora.splittable import check_splits
from ..forms.base import LM, SEQ2SEQ
from ..forms.names import TASK_NAMES
from ..messages import SentlabError, counted
from ..models.registry import entry_for
from ..portable.text.tokens import is_spelt_out
from ..studies.grid import ArmGroup, Grid
from .choices import Choices
from .encoders import NONE

BASELINES = {LM: ("unigram", "kn5"), SEQ2SEQ: ("nearest",)}
_NETWORKS = {LM: ("lstm", "transformer"), SEQ2SEQ: ("lstm", "convs2s")}
_USUAL_MINUTES = 15
# On one core of a slow machine, with a share of all else that `fit` does. More cores only end it sooner.
_SECONDS_PER_TOKEN = 100e-6
# Beyond these a language model only learns its training rows by heart, and a translator gains little.
_EPOCHS_OF_A_LANGUAGE_MODEL, _FEWEST_EPOCHS, _MOST_EPOCHS = 5, 8, 30
_TOKENS_FOR_TEN_EPOCHS = 300_000
_FEWEST_STEPS_PER_EPOCH, _SMALLEST_BATCH = 100, 8


@dataclass(frozen=True)
class _Work:
    """How much training a corpus wants, and how much there is time for."""

    minutes_per_epoch: float
    wanted: int  # epochs of a trial
    affordable: float  # epochs of all the trials together

    @staticmethod
    def of(corpus: Corpus, minutes: float) -> "_Work":
        tokens = _tokens_per_epoch(corpus)
        wanted = round(min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, 10 * (_TOKENS_FOR_TEN_EPOCHS / tokens) ** 0.5)))
        per_epoch = tokens * _SECONDS_PER_TOKEN / 60
        return _Work(per_epoch, _EPOCHS_OF_A_LANGUAGE_MODEL if corpus.info.form == LM else wanted, minutes / per_epoch)

    def has_room_for(self, trials: float) -> bool:
        return self.affordable >= trials * self.wanted

    def seeds(self, networks: int) -> int:
        """A second seed is worth half of the epochs, since one seed cannot be judged against a baseline."""
        if self.has_room_for(3 * networks):
            return 3
        return 2 if self.has_room_for(networks) else 1


def writers_grid(name: str, title: str, corpus: Corpus, choices: Choices) -> tuple[Grid, list[str]]:
    """Return the grid, and notes on what was left out."""
    form, overrides = corpus.info.form, choices.overrides
    if choices.encoder not in (None, NONE):
        raise SentlabError(f"{TASK_NAMES[form]} uses no sentence encoder; leave out --encoder")
    check_splits(corpus, 1)
    work = _Work.of(corpus, choices.minutes or _USUAL_MINUTES)
    usual = _NETWORKS[form] if work.has_room_for(2 * len(_NETWORKS[form])) else _NETWORKS[form][:1]
    models = list(dict.fromkeys(overrides.models)) or [*BASELINES[form], *usual]
    networks = list(filter(_is_our_network, models))
    seeds = overrides.seeds or work.seeds(len(networks))
    # More models or seeds that the user asks for add to the time, unless there is a time to keep to.
    trials = seeds * len(networks) if choices.minutes else min(seeds, 2)
    epochs = max(1, min(work.wanted, int(work.affordable / max(1, trials))))
    arms = [
        ArmGroup(model=model, settings=_settings(model, corpus, epochs) if model in networks else {})
        for model in models
    ]
    described = f"Which model is good enough for {title}?"
    grid = Grid(
        name=f"fit-{name}", description=described, corpora=[name], seeds=seeds, metric=choices.metric, arms=arms
    )
    notes = []
    if networks and epochs < work.wanted and not any("epochs" in text for text in overrides.assignments):
        minutes = ceil(2 * len(networks) * work.wanted * work.minutes_per_epoch)
        notes.append(
            f"It trained for {counted(epochs, 'epoch')}, to save time. "
            f"With --minutes {minutes} it would have {work.wanted}."
        )
    if choices.keep_folds:
        notes.append("A model that writes is not cross-validated, so one of the folds was its test split.")
    return grid, notes


def _is_our_network(model: str) -> bool:
    entry = entry_for(model)
    return entry.is_built_in and "samples" in entry.model.Settings.model_fields


def _tokens_per_epoch(corpus: Corpus) -> int:
    rows = corpus.rows(TRAIN)
    if corpus.info.form == LM:
        return int(corpus.targets[rows].sum())
    sides = corpus.sentences["text"].take(rows).to_pylist(), corpus.targets[rows].tolist()
    # A piece of a word has about four characters, with its space.
    return sum(len(rows) + sum(map(len, texts)) // (1 if is_spelt_out(texts) else 4) for texts in sides)


def _settings(model: str, corpus: Corpus, epochs: int) -> dict[str, object]:
    usual = entry_for(model).model.Settings.defaults_for(corpus.info.form)["batch_size"]
    batch_size = max(_SMALLEST_BATCH, len(corpus.rows(TRAIN)) // _FEWEST_STEPS_PER_EPOCH)
    return {"epochs": epochs, "patience": epochs} | ({"batch_size": batch_size} if batch_size < usual else {})
