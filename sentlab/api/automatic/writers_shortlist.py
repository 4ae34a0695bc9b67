"""The arms that `fit` compares for a language model or sequence-to-sequence, and how long each trains.

The work is reckoned from the file's size and not from a clock, so that the same file gives the same model anywhere.
"""

from sentlab.api.automatic.choices import Choices
from sentlab.api.automatic.encoders import NONE
from sentlab.pipeline.corpora.corpus import TRAIN, Corpus
from sentlab.pipeline.corpora.splittable import check_splits
from sentlab.pipeline.corpora.tokens import is_spelt_out
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.forms.base import LM, SEQ2SEQ
from sentlab.pipeline.forms.names import TASK_NAMES
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.runners.cluster import usable_cores
from sentlab.pipeline.runners.request import Request
from sentlab.pipeline.studies.grid import ArmGroup, Grid

BASELINES = {LM: ("unigram", "kn5"), SEQ2SEQ: ("nearest",)}
_NETWORKS = {LM: ("lstm", "transformer"), SEQ2SEQ: ("lstm", "convs2s")}
# With Ray on two cores or in one process, all the trials then end within a quarter of an hour.
_USUAL_CORE_SECONDS = 660
# Measured on one core of a slow machine, with the dev scores.
_SECONDS_PER_TOKEN = 75e-6
# Beyond these a language model only learns its training rows by heart, and a translator gains little.
_MOST_EPOCHS = {LM: 5, SEQ2SEQ: 30}
_TOKENS_FOR_TEN_EPOCHS = 300_000
_FEWEST_STEPS_PER_EPOCH, _SMALLEST_BATCH = 100, 8


def writers_grid(name: str, title: str, corpus: Corpus, choices: Choices, request: Request) -> tuple[Grid, list[str]]:
    """Return the grid, and notes on what was left out."""
    form, overrides = corpus.info.form, choices.overrides
    if choices.encoder not in (None, NONE):
        raise SentlabError(f"{TASK_NAMES[form]} uses no sentence encoder; leave out --encoder")
    check_splits(corpus, 1)
    tokens, rows = _tokens_per_epoch(corpus), len(corpus.rows(TRAIN))
    seconds = 50 * choices.minutes * min(2, usable_cores(request)) if choices.minutes else _USUAL_CORE_SECONDS
    affordable = seconds / (tokens * _SECONDS_PER_TOKEN)  # epochs, of all the trials together
    wanted = (
        _MOST_EPOCHS[form]
        if form == LM
        else round(min(_MOST_EPOCHS[form], max(6, 10 * (_TOKENS_FOR_TEN_EPOCHS / tokens) ** 0.5)))
    )
    # One network with two seeds comes first, since a single seed cannot be judged against a baseline.
    is_roomy = affordable >= 3 * len(_NETWORKS[form]) * wanted
    models = list(dict.fromkeys(overrides.models)) or [*BASELINES[form], *_NETWORKS[form][: None if is_roomy else 1]]
    networks = [
        model
        for model in models
        if entry_for(model).is_built_in and "samples" in entry_for(model).model.Settings.model_fields
    ]
    seeds = overrides.seeds or (3 if affordable >= 3 * len(networks) * wanted else 2 if affordable >= wanted else 1)
    # What the user names is added to the time, and does not shorten each trial, unless there is a time to keep to.
    trials = seeds * max(1, len(networks)) if choices.minutes else min(seeds, 2)
    epochs = max(1, min(wanted, int(affordable / trials)))
    arms = [
        ArmGroup(model=model, settings=_settings(model, form, rows, epochs) if model in networks else {})
        for model in models
    ]
    described = f"Which model is good enough for {title}?"
    grid = Grid(
        name=f"fit-{name}", description=described, corpora=[name], seeds=seeds, metric=choices.metric, arms=arms
    )
    notes = []
    if networks and epochs < wanted:
        minutes = round(wanted * 2 * tokens * _SECONDS_PER_TOKEN / 100 + 1)
        notes.append(
            f"It trained for {epochs} epochs, to save time. "
            f"With --minutes {minutes} on two cores it would have {wanted}."
        )
    if choices.keep_folds:
        notes.append("A model that writes is not cross-validated, so one of the folds was its test split.")
    return grid, notes


def _tokens_per_epoch(corpus: Corpus) -> int:
    rows = corpus.rows(TRAIN)
    if corpus.info.form == LM:
        return int(corpus.targets[rows].sum())
    sides = corpus.sentences["text"].take(rows).to_pylist(), corpus.targets[rows].tolist()
    # A piece of a word has about four characters, with its space.
    return sum(len(rows) + sum(map(len, texts)) // (1 if is_spelt_out(texts) else 4) for texts in sides)


def _settings(model: str, form: str, rows: int, epochs: int) -> dict[str, object]:
    usual = entry_for(model).model.Settings.defaults_for(form)["batch_size"]
    batch_size = max(_SMALLEST_BATCH, rows // _FEWEST_STEPS_PER_EPOCH)
    return {"epochs": epochs, "patience": epochs} | ({"batch_size": batch_size} if batch_size < usual else {})
