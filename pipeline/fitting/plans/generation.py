"""The arms that `fit` compares for a task that generates text, and how long each trains.

The work is reckoned from the file's size and not from a clock, so that the same file gives the same model anywhere.
"""

from abc import abstractmethod
from math import ceil
from typing import ClassVar

from ...analysis.arms import TrainedArm
from ...analysis.intervals import Estimate
from ...corpora.corpus import TRAIN
from ...corpora.splittable import check_splits
from ...messages import SentlabError, counted, option
from ...models.registry import entry_for
from ...portable.tasks import task_named
from ...storage import Json
from ...studies.grid import ArmGroup, Grid
from ..assessing import Reviewer
from .encoders import NONE
from .planning import Planner

_USUAL_MINUTES = 15
# On one core of a slow machine, with a share of all else that `fit` does. More cores only end it sooner.
_SECONDS_PER_TOKEN = 100e-6
_FEWEST_STEPS_PER_EPOCH, _SMALLEST_BATCH = 100, 8


class GenerationPlanner(Planner):
    """Simple models, and as many networks, seeds and epochs as there is time for."""

    # Few rows are held out, and training the winner again would take as long as the study did.
    retrains_on_all_rows = False
    commands: ClassVar[tuple[str, ...]] = ("predict", "serve")
    simple_models: ClassVar[tuple[str, ...]]
    networks: ClassVar[tuple[str, ...]]  # the first is always tried

    @abstractmethod
    def tokens_per_epoch(self) -> int: ...

    @abstractmethod
    def wanted_epochs(self, tokens: int) -> int: ...

    def other_split(self) -> Json | None:
        return {"one_split": True} if self.choices.keep_folds else None

    def check_choices(self) -> None:
        super().check_choices()
        if self.choices.encoder not in (None, NONE):
            raise SentlabError(f"{task_named(self.task).title} uses no sentence encoder; leave out {option('encoder')}")

    def grid(self) -> Grid:
        check_splits(self.corpus, 1)
        choices, overrides, tokens = self.choices, self.choices.overrides, self.tokens_per_epoch()
        wanted, minutes_per_epoch = self.wanted_epochs(tokens), tokens * _SECONDS_PER_TOKEN / 60
        affordable = (choices.minutes or _USUAL_MINUTES) / minutes_per_epoch  # epochs of all the trials together
        usual = self.networks if affordable >= 2 * len(self.networks) * wanted else self.networks[:1]
        models = list(dict.fromkeys(overrides.models)) or [*self.simple_models, *usual]
        networks = list(filter(_is_our_network, models))
        # A second seed is worth half of the epochs, since one seed cannot be judged against a baseline.
        per_seed = len(networks) * wanted
        seeds = overrides.seeds or (3 if affordable >= 3 * per_seed else 2 if affordable >= per_seed else 1)
        # More models or seeds that the user asks for add to the time, unless there is a time to keep to.
        trials = seeds * len(networks) if choices.minutes else min(seeds, 2)
        epochs = max(1, min(wanted, int(affordable / max(1, trials))))
        if networks and epochs < wanted and not any(change.key == "epochs" for change in overrides.changes):
            enough = option("minutes", ceil(2 * per_seed * minutes_per_epoch))
            self.notes.append(
                f"It trained for {counted(epochs, 'epoch')}, to save time. With {enough} it would have {wanted}."
            )
        if choices.keep_folds:
            self.notes.append("A model that writes is not cross-validated, so one of the folds was its test split.")
        arms = [ArmGroup(model=of, settings=self._settings(of, epochs) if of in networks else {}) for of in models]
        return self.grid_of(arms, seeds, choices.metric)

    def _settings(self, model: str, epochs: int) -> Json:
        usual = entry_for(model).model.Settings.defaults_for(self.task)["batch_size"]
        batch_size = max(_SMALLEST_BATCH, len(self.corpus.rows(TRAIN)) // _FEWEST_STEPS_PER_EPOCH)
        return {"epochs": epochs, "patience": epochs} | ({"batch_size": batch_size} if batch_size < usual else {})


def _is_our_network(model: str) -> bool:
    entry = entry_for(model)
    return entry.is_built_in and "samples" in entry.model.Settings.model_fields


class GenerationReviewer(Reviewer):
    """Sets the winner beside the study's simple models."""

    simple_models: ClassVar[tuple[str, ...]]

    def facts(self) -> Json:
        return {"rivals": {name: score for name, score in self.simple_scores().items() if name != self.winner.name}}

    def simple_scores(self) -> dict[str, float]:
        return {
            arm.row.model: Estimate.of(arm.by_seed(self.winner.metric)).mean
            for arm in self.expected.arms
            if isinstance(arm, TrainedArm) and arm.row.model in self.simple_models
        }

    def tested_texts(self) -> list[str]:
        return [self.own.rows[row].text.strip() for row in self.expected.leading.rows]
