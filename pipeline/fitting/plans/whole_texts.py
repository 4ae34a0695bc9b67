"""The arms that `fit` compares where a model gives one answer for a whole text or pair: mostly, kernel ridge alone."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

from ...corpora.splits import with_one_split
from ...corpora.splittable import check_some_split
from ...forms.base import checked_metric
from ...models.registry import entry_for, models
from ...models.ridge.solving import MOST_ROWS_FOR_A_KERNEL
from ...storage import Json
from ...studies.design import Design
from ...studies.grid import ENSEMBLE, ArmGroup
from ...user_files.audit import is_imbalanced
from ..class_review import OneClassReviewer
from .budget import FINE_TUNED
from .encoders import NONE, Reading, best_reading, first_encoder, usual_reading
from .few_labels import (
    CONTRASTIVE,
    FEW_SHOT,
    FEWEST_ROWS_TO_CHOOSE_ENCODERS,
    has_few_rows,
    is_for_few_shot,
    is_worth_tuning,
)
from .shortlist import CNN_ON_VECTORS, CNN_RANDOM, CNNS, SECOND_TEXT_ONLY, Shortlist

RIDGE = "kernel-ridge"
_RIDGES = frozenset({RIDGE, FEW_SHOT, CONTRASTIVE})
# With so many classes, least squares on tf-idf is points behind an SVM, and many rows can use more frequencies.
_MANY_CLASSES, _MANY_FREQUENCIES = 10, 4096
# Under this many rows times classes, nbsvm is so quick that dropping it would save nothing.
_QUICK_FOR_NBSVM = 200_000


@dataclass
class WholeTextShortlist(Shortlist):
    # These are slow to find, and so are kept when the files are split anew.
    found_reading: Reading | None = None
    tuning_seeds: int | None = None

    @abstractmethod
    def without_an_encoder(self) -> list[str]:
        """Return the models to try beside the baseline if there is no encoder. It may set `may_drop`."""

    def beside_ridge(self) -> list[str]:
        """Return the models that are worth their time on this corpus, though they need folds."""
        return []

    @cached_property
    def is_few_shot(self) -> bool:
        return is_for_few_shot(self.corpus)

    @property
    def ridges(self) -> list[str]:
        """The kinds of kernel ridge regression to try. The last is the favourite."""
        if not self.is_few_shot:
            return [RIDGE]
        # With folds, tuning would be repeated for each fold and seed.
        return [FEW_SHOT, *[CONTRASTIVE] * bool(self.corpus.info.leave_one_out and is_worth_tuning(self.corpus))]

    def design(self, held_out: bool) -> Design:
        design, is_usual = (
            super().design(held_out),
            self.corpus.info.leave_one_out and not self.choices.overrides.models,
        )
        return replace(design, favourite=self.ridges[-1]) if is_usual and self.is_few_shot else design

    def usual_models(self) -> list[str]:
        if self.encoder:
            usual = [*self.ridges, *self.beside_ridge()]
        else:
            usual = [*self.without_an_encoder(), *([RIDGE] if self.corpus.info.inputs else [])]
        # Whoever changes a model's settings wants to see it.
        asked = [arm for arm in sorted(self.arms_with_changes - {"", FINE_TUNED}) if arm in models()]
        return list(dict.fromkeys([self.baseline, *usual, *asked]))

    def other_split(self) -> Json | None:
        return {"leave_one_out": True} if self.holds_rows_out and self._needs_no_folds() else super().other_split()

    def _needs_no_folds(self) -> bool:
        overrides, info = self.choices.overrides, self.corpus.info
        asks_for_folds = self.choices.keep_folds or overrides.most_seeds or (overrides.seeds or 1) > 1
        if (
            asks_for_folds
            or info.has_trees
            or any(change.key == "longest" and change.value for change in overrides.changes)
            or any(change.key == "rows_per_class" and change.value is not None for change in overrides.changes)
        ):
            return False
        # What can be refused at once should not wait for downloads.
        self.check_choices()
        checked_metric(info.task_form, self.metric, info.name)
        check_some_split(self.corpus, 1)
        names = overrides.models or self.usual_models()
        can = ENSEMBLE not in names and all(entry_for(name).model.leaves_one_out for name in names)
        return can and not _RIDGES.isdisjoint(names) and (bool(overrides.models) or not self.seeds_for_fine_tuning())

    def seeds_for_fine_tuning(self) -> int:
        if self.tuning_seeds is None:
            self.tuning_seeds = 0
            is_asked_for = self.choices.minutes or FINE_TUNED in self.arms_with_changes
            if self.is_few_shot and has_few_rows(self.corpus) and self.encoder and not is_asked_for:
                return 0  # even on a GPU, since so few rows could not tell whether it had helped
            has_one_split = (super().other_split() or {}).get("one_split")
            as_tuned = replace(self, corpus=with_one_split(self.corpus)) if has_one_split else self
            self.tuning_seeds = Shortlist.seeds_for_fine_tuning(as_tuned)
        return self.tuning_seeds

    @property
    def reading(self) -> Reading:
        if self.found_reading is None:
            self.found_reading = Reading(())
            first, is_given = first_encoder(self.choices.encoder, self.texts), bool(self.choices.encoder)
            if first and self.is_few_shot and self.rows < FEWEST_ROWS_TO_CHOOSE_ENCODERS:
                self.found_reading = usual_reading(first, is_given, self.texts)
            elif first:
                self.found_reading = best_reading(first, is_given, self.corpus, self.workspace)
        return self.found_reading

    @cached_property
    def encoder(self) -> str | None:
        if self.choices.encoder or self.is_set("encoder", self.ridges[0]):  # so there is nothing to choose
            return first_encoder(self.choices.encoder, self.texts)
        return next(iter(self.reading.encoders), None)

    def settings(self, model: str) -> Json:
        if model not in _RIDGES or not entry_for(model).is_built_in:
            return super().settings(model)
        settings: Json = {}
        if self.rows > MOST_ROWS_FOR_A_KERNEL and self.has_many_classes:
            settings["frequencies"] = _MANY_FREQUENCIES
        if self.is_set("encoder", model):
            return settings
        if self.rows > MOST_ROWS_FOR_A_KERNEL:  # below that, a block costs next to nothing
            settings["inner"] = self.reading.inner_helps
        first, second, *_ = *self.reading.encoders, None, None
        if not self.is_set("passages", model):
            self.notes += [note for note in self.reading.notes if note not in self.notes]
        return settings | {"encoder": first or NONE, "second_encoder": second, "passages": self.reading.passages}

    @property
    def has_many_classes(self) -> bool:
        return len(self.corpus.info.classes) >= _MANY_CLASSES

    def on_the_second_text(self) -> ArmGroup:
        if not self.corpus.info.leave_one_out:
            return super().on_the_second_text()
        return ArmGroup(name=SECOND_TEXT_ONLY, model=RIDGE, settings={"sees": "second", "encoder": NONE})


class OneClassShortlist(WholeTextShortlist):
    """For a task that gives each text, or each pair, one of its classes."""

    reviewer = OneClassReviewer

    def check_choices(self) -> None:
        """Allow class weights."""

    def is_too_large_for_folds(self) -> bool:
        return self.corpus.info.paired and super().is_too_large_for_folds()

    def without_an_encoder(self) -> list[str]:
        if self.corpus.info.paired:
            return ["tfidf"]
        models = ["nbsvm", "tfidf", CNN_RANDOM, *([CNN_ON_VECTORS] if self.vectors else [])]
        self.may_drop = {*models} & ({CNN_RANDOM} if self.choices.overrides.vectors else {*CNNS})
        if self.rows * len(self.corpus.info.classes) > _QUICK_FOR_NBSVM:
            self.may_drop.add("nbsvm")
        return models

    def beside_ridge(self) -> list[str]:
        may_need_an_svm = self.has_many_classes and not self.is_set("encoder", self.ridges[0])
        words_need_an_svm = may_need_an_svm and not self.is_few_shot and self.reading.words_lead
        has_vectors = self.choices.overrides.vectors and not self.corpus.info.paired
        return ["hybrid"] * words_need_an_svm + [CNN_ON_VECTORS] * bool(has_vectors)

    def arm(self, model: str) -> ArmGroup:
        settings, tried = self.settings(model), ["balanced" if self.choices.class_weights else "none"]
        # Offsets give kernel ridge what weights would, with no second trial.
        if self.choices.class_weights is None and is_imbalanced(self.corpus) and model not in _RIDGES:
            tried.append("balanced")
        # Fine-tuning is too slow to try both. Weights seldom help accuracy, but single labels have always had them.
        untried = tried[:1] if self.corpus.info.paired and self.metric == "accuracy" else tried[-1:]
        weights = {self.baseline: ["none"], FINE_TUNED: untried}.get(model, tried)
        if len(weights) > 1:
            return ArmGroup(model=model, settings=settings, tune={"class_weights": weights})
        return ArmGroup(model=model, settings=settings | {"class_weights": weights[0]})

    @staticmethod
    def record_fields(target: str) -> Json:
        return {"label": target}
