"""The arms that `fit` compares where a model answers about a text, suited to the data and to what is at hand."""

import logging
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import pyarrow.compute as pc

from ...corpora.corpus import POOL, TRAIN
from ...corpora.splittable import check_splits, usual_seeds
from ...features.sources import ENGLISH
from ...forms.base import checked_metric
from ...messages import SentlabError, option
from ...models.embedding import PRETRAINED, RANDOM
from ...models.registry import entry_for, users_model
from ...parsing.shapes import BALANCED
from ...storage import Json, read_json
from ...studies.design import Design
from ...studies.grid import ENSEMBLE, ArmGroup, Grid
from ...studies.preparing.parsers import parser_is_at_hand
from ...studies.preparing.preparation import prepare_data
from ...vectors.embed import NoWordsFound
from ...vectors.sources import CORPUS, PUBLISHED, VectorSource
from .budget import FINE_TUNED, seeds_for_fine_tuning
from .encoders import NONE, first_encoder
from .planning import Planner

log = logging.getLogger(__name__)

CNNS = CNN_RANDOM, CNN_ON_VECTORS = "cnn-rand", "cnn-non-static"
SECOND_TEXT_ONLY = "second-text-only"
_BEST_VECTORS_FIRST = ("glove-840b", "word2vec", "glove-6b-300d", "word2vec-44k")
# Under this share of running tokens, English vectors or an English parser are of no use.
_ENOUGH_KNOWN = 0.5
_FEWEST_STEPS_PER_EPOCH = 20
# Beyond this, a fifth of the file is enough to test on, and folds would take five times as long.
_MOST_ROWS_FOR_FOLDS = 10_000


@dataclass
class Shortlist(Planner):
    """A task's usual models, a fine-tuned encoder if there is time, and their ensemble if they can be pooled."""

    may_drop: set[str] = field(default_factory=set)  # slow arms, to give up if their first trials are far behind

    baseline: ClassVar[str] = "majority"  # a model that reads nothing, and so joins no ensemble
    # Whether each seed takes another part of the training rows as dev, where there is a test file and no dev file.
    # If not, there are three seeds.
    takes_dev_in_turn: ClassVar[bool] = True
    cost_of_no_encoder: ClassVar[str] = (
        "With a thousand rows or fewer, that often costs 5 to 15 points; with ten thousand, about 3."
    )
    passes_before_tuning: ClassVar[int] = 1  # of the encoder over the training rows, for a linear start

    @abstractmethod
    def usual_models(self) -> list[str]:
        """Return the models to try unless the user names some. It may set `may_drop`, and add to `notes`."""

    def usual_metric(self) -> str | None:
        """Return a metric that suits this corpus better than its task's default, if any does."""
        return None

    def is_too_large_for_folds(self) -> bool:
        return len(self.corpus.sentences) > _MOST_ROWS_FOR_FOLDS

    def tuning_epochs(self) -> int:
        return self.default(FINE_TUNED, "epochs")

    def other_split(self) -> Json | None:
        if self.corpus.info.folds > 1 and not self.choices.keep_folds and self.is_too_large_for_folds():
            return {"one_split": True}
        return {} if self.corpus.info.dev_parts and not self.takes_dev_in_turn else None

    def design(self, held_out: bool) -> Design:
        # What can be refused at once should not wait for downloads.
        checked_metric(self.corpus.info.task_form, self.metric, self.corpus.info.name)
        if held_out:
            check_splits(self.corpus, self.seeds)
        design, may_drop = super().design(held_out), frozenset(self.may_drop - self.arms_with_changes)
        # The score of the whole procedure may take any arm's answers on any seed, so all arms need the same seeds.
        return replace(design, may_drop=may_drop, run_last=frozenset([FINE_TUNED]), seeds_in_step=True)

    def grid(self) -> Grid:
        """Return the grid of the models that the user named or, if none, of the usual ones and their ensemble."""
        named = list(dict.fromkeys(self.choices.overrides.models))
        tuning_seeds = 0 if named or self.corpus.info.leave_one_out else self.seeds_for_fine_tuning()
        models = named or [*self.usual_models(), *([FINE_TUNED] if tuning_seeds else [])]
        arms = [self.arm(model) for model in models if model != ENSEMBLE or users_model(model)]
        members = [str(arm.model) for arm in arms if arm.model != self.baseline]
        if self.corpus.info.paired and not named:
            arms.insert(1, self.on_the_second_text())
        may_pool = self.corpus.info.task_form.pools and not self.corpus.info.leave_one_out
        if len(arms) < len(named) or (not named and may_pool and len(members) > 1):
            if len(members) < 2:
                raise SentlabError("an ensemble needs two other models; name those too")
            arms.append(ArmGroup(name=ENSEMBLE, ensemble=members))
        takes_vectors = any(arm.model and self.default(arm.model, "vectors") == PRETRAINED for arm in arms)
        source = VectorSource(source=(takes_vectors and self.vectors) or CORPUS)
        self.notes += self._options_without_effect(arms)
        return self.grid_of(arms, tuning_seeds or self.seeds, self.metric).model_copy(update={"vectors": [source]})

    def on_the_second_text(self) -> ArmGroup:
        return ArmGroup(name=SECOND_TEXT_ONLY, model="tfidf", settings={"sees": "second"})

    def seeds_for_fine_tuning(self) -> int:
        """Return the seeds that the study has time for if it fine-tunes, or 0 if it should not."""
        if self.encoder:
            return seeds_for_fine_tuning(self, self.encoder, self.seeds, self.tuning_epochs, self.passes_before_tuning)
        why = "as you asked" if self.choices.encoder == NONE else "since none could be downloaded"
        self.notes.append(
            f"No sentence encoder was used, {why}. {self.cost_of_no_encoder} "
            f"{option('encoder')} takes a name or a folder."
        )
        return 0

    def arm(self, model: str) -> ArmGroup:
        return ArmGroup(model=model, settings=self.settings(model))

    def settings(self, model: str) -> Json:
        entry, settings = entry_for(model), dict[str, Any]()
        if entry.is_built_in and self.default(model, "encoder"):
            settings["encoder"] = self._encoder_for(model)
        if self.default(model, "vectors") == PRETRAINED and not self.vectors:
            # A preset such as cnn-static is defined by having trained vectors.
            settings["vectors"] = RANDOM if entry.family == model else CORPUS
            log.warning("%s: no pretrained vectors are at hand, so it starts from %s ones", model, settings["vectors"])
        if entry.model.reads == "trees" and not self.corpus.info.has_trees and (reason := self._why_not_parse()):
            settings["trees"] = BALANCED
            log.warning("%s: %s, so it uses balanced trees", model, reason)
        enough_steps = max(4, self.rows // _FEWEST_STEPS_PER_EPOCH)
        if enough_steps < (self.default(model, "batch_size") or 0):
            settings["batch_size"] = enough_steps
        return settings

    def default(self, model: str, setting: str) -> Any:
        """Return a model's usual value of a setting on this corpus, or None if it has no such setting."""
        entry = entry_for(model)
        usual = entry.model.Settings.defaults_for(self.corpus.info.form, self.corpus.info.paired) | entry.pinned
        return getattr(entry.model.Settings(**usual), setting, None)

    @cached_property
    def seeds(self) -> int:
        if self.corpus.info.leave_one_out:
            return 1
        return self.choices.overrides.seeds or (usual_seeds(self.corpus) if self.takes_dev_in_turn else 3)

    @cached_property
    def metric(self) -> str | None:
        return self.choices.metric or self.usual_metric()

    @cached_property
    def encoder(self) -> str | None:
        return first_encoder(self.choices.encoder, self.texts)

    @cached_property
    def texts(self) -> list[str]:
        """All that a model may learn from, with a label or without."""
        labelled = self.corpus.sentences["text"].take(self.corpus.rows(TRAIN, POOL)).to_pylist()
        return [*labelled, *self.corpus.unlabelled_texts]

    @cached_property
    def vectors(self) -> str | None:
        return self.choices.overrides.vectors or self._vectors_at_hand()

    @cached_property
    def rows(self) -> int:
        return len(self.corpus.rows(TRAIN, POOL))

    @property
    def arms_with_changes(self) -> set[str]:
        """The arms whose settings the user changed by name, and so wants to see."""
        return {change.arm for change in self.choices.overrides.changes}

    def is_set(self, key: str, arm: str) -> bool:
        return any(change.key == key and change.arm in ("", arm) for change in self.choices.overrides.changes)

    def _options_without_effect(self, arms: list[ArmGroup]) -> Iterator[str]:
        choices, info = self.choices, self.corpus.info
        settings = {name for arm in arms if arm.model for name in entry_for(arm.model).model.Settings.model_fields}
        if choices.encoder not in (None, NONE) and "encoder" not in settings:
            yield f"{option('encoder')} had no effect, since none of these models reads texts through an encoder."
        if choices.overrides.vectors and "vectors" not in settings:
            yield f"{option('vectors')} had no effect, since none of these models uses word vectors."
        if choices.minutes and choices.overrides.models:
            yield f"{option('minutes')} had no effect, since it only decides which models to try, and you named them."
        features = [column.name for column in info.inputs if column.kind != "text"]
        if features and not any(arm.model and entry_for(arm.model).model.reads_columns for arm in arms):
            yield f"{option('feature')} had no effect, since only kernel-ridge reads more than text."
        if self.corpus.unlabelled_texts and "unlabelled" not in settings:
            yield "The unlabelled rows had no effect, since none of these models learns from them."
        if info.only_named and "names" not in settings:
            yield "The classes that have only a name will never be given, since none of these models reads names."
        if any(info.descriptions) and "descriptions" not in settings:
            yield "The classes' descriptions had no effect, since none of these models reads them."
        if choices.keep_folds and info.folds == 1 and not info.dev_parts:
            yield f"{option('folds')} had no effect, since your test rows take the place of cross-validation."

    def _encoder_for(self, model: str) -> str:
        if self.is_set("encoder", model):
            return ENGLISH  # the user's own takes its place
        if self.encoder:
            return self.encoder
        if self.choices.encoder == NONE:
            raise SentlabError(f"{model} needs an encoder; leave out {option('encoder', NONE)}, or name another model")
        raise SentlabError(f"{model} needs an encoder, and none could be downloaded; give {option('encoder')} a folder")

    def _vectors_at_hand(self) -> str | None:
        from ...catalog.download import at_hand  # slow to import

        sources = self.workspace.sources
        found = next((name for name in _BEST_VECTORS_FIRST if at_hand(PUBLISHED[name].download, sources)), None)
        if not found:
            return None
        source, name = VectorSource(source=found), self.corpus.info.name
        with suppress(NoWordsFound):
            folders = prepare_data([name], {source: [name]}, [], self.workspace)
            if read_json(folders.vectors(name, source) / "vectors.json")["token_coverage"] >= _ENOUGH_KNOWN:
                return found
        log.info("%s has too few of these words, and is not used; %s names others", found, option("vectors"))
        return None

    def _why_not_parse(self) -> str | None:
        tokens = pc.list_flatten(self.corpus.sentences["tokens"])
        if pc.mean(pc.string_is_ascii(tokens)).as_py() < _ENOUGH_KNOWN:
            return "the parser knows only English"
        if not parser_is_at_hand(self.corpus.info.name, self.workspace.sources):
            return "SST, which the parser learns from, is not at hand"
        return None
