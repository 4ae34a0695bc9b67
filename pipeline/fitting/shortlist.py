"""The arms that `fit` compares, suited to the data and to what is at hand."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow.compute as pc

from ..catalog.download import at_hand
from ..corpora.corpus import POOL, TRAIN, Corpus
from ..features.sources import ENGLISH
from ..forms.base import LABEL, MULTI_LABEL, TAGS
from ..messages import SentlabError
from ..models.embedding import PRETRAINED, RANDOM
from ..models.registry import entry_for, users_model
from ..parsing.shapes import BALANCED
from ..storage import read_json
from ..studies.arms import Overrides
from ..studies.design import design_study
from ..studies.grid import ENSEMBLE, ArmGroup, Grid
from ..studies.preparing.parsers import parser_is_at_hand
from ..studies.preparing.preparation import prepare
from ..vectors.embed import NoWordsFound
from ..vectors.sources import CORPUS, PUBLISHED, VectorSource
from ..workspace import Workspace
from .choices import Choices
from .encoders import NONE, pick_encoder
from .sizing import is_too_much_for_the_crf, tagger_epochs, tuning_epochs

log = logging.getLogger(__name__)

MAJORITY, FINE_TUNED = "majority", "pretrained"
CNNS = CNN_RANDOM, CNN_ON_VECTORS = "cnn-rand", "cnn-non-static"
SECOND_TEXT_ONLY = "second-text-only"
_ON_ENCODER = ("encoder", "hybrid")
_BEST_VECTORS_FIRST = ("glove-840b", "word2vec", "glove-6b-300d", "word2vec-44k")
# Under this share of running tokens, English vectors or an English parser are of no use.
_ENOUGH_KNOWN = 0.5
_FEWEST_STEPS_PER_EPOCH = 20
# On fewer rows a CNN is far behind an encoder, and takes longer than all the other arms.
_ROWS_FOR_A_CNN = 2000
# Under this many rows times classes, nbsvm is so quick that dropping it would save nothing.
_QUICK_FOR_NBSVM = 200_000
# Over this many rows times labels, the hybrid takes longer than all the other arms, and their ensemble does as well.
_QUICK_FOR_THE_HYBRID = 200_000


@dataclass
class Shortlist:
    grid: Grid
    corpus: Corpus
    workspace: Workspace
    choices: Choices
    weights: list[str]
    may_drop: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def choose(self, fine_tune: bool = False) -> Grid:
        """Return the grid of the models that the user named or, if none, of the usual ones and their ensemble."""
        named = list(dict.fromkeys(self.choices.overrides.models))
        models = named or [*self._usual(), *([FINE_TUNED] if fine_tune else [])]
        arms = [self._arm(model) for model in models if model != ENSEMBLE or users_model(model)]
        members = [str(arm.model) for arm in arms if arm.model != MAJORITY]
        if self.corpus.info.paired and not named:
            settings = {"sees": "second"}
            arms.insert(1, ArmGroup(name=SECOND_TEXT_ONLY, model="tfidf", settings=settings))
        if len(arms) < len(named) or (not named and self.corpus.info.task_form.pools and len(members) > 1):
            if len(members) < 2:
                raise SentlabError("an ensemble needs two other models; name those too")
            arms.append(ArmGroup(name=ENSEMBLE, ensemble=members))
        takes_vectors = any(arm.model and _default(arm.model, "vectors") == PRETRAINED for arm in arms)
        source = (self.vectors if takes_vectors else self.choices.overrides.vectors) or CORPUS
        return self.grid.model_copy(update={"arms": arms, "vectors": [VectorSource(source=source)]})

    @cached_property
    def encoder(self) -> str | None:
        return pick_encoder(self.choices.encoder, self.corpus, self.workspace)

    @cached_property
    def vectors(self) -> str | None:
        return self.choices.overrides.vectors or self._vectors_at_hand()

    @cached_property
    def rows(self) -> int:
        return len(self.corpus.rows(TRAIN, POOL))

    @property
    def tuning_epochs(self) -> int:
        task = self.corpus.info.task
        return tuning_epochs(
            self.corpus, _default(FINE_TUNED, "epochs", task), _default(FINE_TUNED, "batch_size", task)
        )

    def _usual(self) -> list[str]:
        if self.corpus.info.form == TAGS:
            return self._usual_taggers()
        if self.corpus.info.paired:
            return [MAJORITY, "tfidf", *(_ON_ENCODER if self.encoder else ())]
        return self._usual_for_several_labels() if self.corpus.info.form == MULTI_LABEL else self._usual_for_one_label()

    def _usual_taggers(self) -> list[str]:
        named = _meant_by(self.choices.overrides.assignments, [])
        if is_too_much_for_the_crf(self.corpus) and "crf" not in named:
            self.notes.append("The model crf was left out, since it is slow on so many words and tags.")
            return ["commonest-tag", "lstm"]
        self.may_drop = {"crf"} - named
        return ["commonest-tag", "crf", "lstm"]

    def _usual_for_several_labels(self) -> list[str]:
        is_small = self.rows * len(self.corpus.info.classes) <= _QUICK_FOR_THE_HYBRID
        models = [MAJORITY, "tfidf", *(_ON_ENCODER[: 2 if is_small else 1] if self.encoder else ())]
        if self.rows >= _ROWS_FOR_A_CNN or not self.encoder:
            models.append(CNN_ON_VECTORS if self.vectors else CNN_RANDOM)
        # A CNN that is behind on its own still adds to the ensemble, and on one split it costs few trials.
        if self.corpus.info.folds > 1:
            self.may_drop = {*CNNS} & {*models} - _meant_by(self.choices.overrides.assignments, models)
        return models

    def _usual_for_one_label(self) -> list[str]:
        models = [MAJORITY, "nbsvm", "tfidf", *(_ON_ENCODER if self.encoder else ())]
        overrides = self.choices.overrides
        asked_for = _meant_by(overrides.assignments, models) | ({CNN_ON_VECTORS} if overrides.vectors else set())
        if CNN_RANDOM in asked_for or not self.encoder:
            models.append(CNN_RANDOM)
        if (CNN_ON_VECTORS in asked_for or not self.encoder or self.rows >= _ROWS_FOR_A_CNN) and self.vectors:
            models.append(CNN_ON_VECTORS)
        slow = {*CNNS, *(["nbsvm"] if self.rows * len(self.corpus.info.classes) > _QUICK_FOR_NBSVM else [])}
        self.may_drop = (slow & {*models}) - asked_for
        return models

    def _arm(self, model: str) -> ArmGroup:
        entry, settings = entry_for(model), dict[str, object]()
        if entry.is_built_in and _default(model, "encoder"):
            settings["encoder"] = self._encoder_for(model)
        if _default(model, "vectors") == PRETRAINED and not self.vectors:
            # A preset such as cnn-static is defined by having trained vectors.
            settings["vectors"] = RANDOM if entry.family == model else CORPUS
            log.warning("%s: no pretrained vectors are at hand, so it starts from %s ones", model, settings["vectors"])
        if entry.model.reads == "trees" and not self.corpus.info.has_trees and (reason := self._why_not_parse()):
            settings["trees"] = BALANCED
            log.warning("%s: %s, so it uses balanced trees", model, reason)
        enough_steps = max(4, self.rows // _FEWEST_STEPS_PER_EPOCH)
        if enough_steps < (_default(model, "batch_size", self.corpus.info.task) or 0):
            settings["batch_size"] = enough_steps
        if self.corpus.info.form == TAGS and entry.is_built_in and _default(model, "epochs"):
            epochs = self.tuning_epochs if model == FINE_TUNED else tagger_epochs(self.corpus)
            # Its rate falls until the last epoch, which is nearly always the best.
            settings |= {"epochs": epochs, "patience": epochs}
        if self.corpus.info.form != LABEL:
            return ArmGroup(model=model, settings=settings)
        # Fine-tuning is too slow to try both. Weights seldom help accuracy, but single labels have always had them.
        untried = self.weights[:1] if self.corpus.info.paired and self.grid.metric == "accuracy" else self.weights[-1:]
        weights = {MAJORITY: ["none"], FINE_TUNED: untried}.get(model, self.weights)
        if len(weights) > 1:
            return ArmGroup(model=model, settings=settings, tune={"class_weights": weights})
        return ArmGroup(model=model, settings=settings | {"class_weights": weights[0]})

    def _encoder_for(self, model: str) -> str:
        targets = {text.partition("=")[0].strip() for text in self.choices.overrides.assignments}
        if targets & {"encoder", f"{model}.encoder"}:
            return ENGLISH  # the user's own takes its place
        if self.encoder:
            return self.encoder
        if self.choices.encoder == NONE:
            raise SentlabError(f"{model} needs an encoder; leave out --encoder none, or name another model")
        raise SentlabError(f"{model} needs an encoder, and none could be downloaded; give --encoder a folder")

    def _vectors_at_hand(self) -> str | None:
        sources = self.workspace.sources
        found = next((name for name in _BEST_VECTORS_FIRST if at_hand(PUBLISHED[name].download, sources)), None)
        if not found:
            return None
        source, name = VectorSource(source=found), self.corpus.info.name
        probe = self.grid.model_copy(
            update={
                "arms": [ArmGroup(model="cnn-static" if self.corpus.info.task == LABEL else "lstm")],
                "vectors": [source],
            }
        )
        with suppress(NoWordsFound):
            folders = prepare(design_study(probe, Overrides(), held_out=False), self.workspace)
            if read_json(folders.vectors(name, source) / "vectors.json")["token_coverage"] >= _ENOUGH_KNOWN:
                return found
        log.info("%s has too few of these words, and is not used; --vectors names others", found)
        return None

    def _why_not_parse(self) -> str | None:
        tokens = pc.list_flatten(self.corpus.sentences["tokens"])
        if pc.mean(pc.string_is_ascii(tokens)).as_py() < _ENOUGH_KNOWN:
            return "the parser knows only English"
        if not parser_is_at_hand(self.corpus.info.name, self.workspace.sources):
            return "SST, which the parser learns from, is not at hand"
        return None


def _meant_by(assignments: Sequence[str], listed: list[str]) -> set[str]:
    """Return the arms that `--set` names, and the CNNs if it gives a setting that no listed arm has."""
    meant: set[str] = set()
    for arm, _, key in (text.partition("=")[0].strip().rpartition(".") for text in assignments):
        if arm:
            meant.add(arm)
        elif not any(key in entry_for(model).model.Settings.model_fields for model in listed):
            meant.update(CNNS)
    return meant


def _default(model: str, setting: str, task: str = LABEL) -> Any:
    entry = entry_for(model)
    return getattr(entry.model.Settings(**entry.model.Settings.defaults_for(task) | entry.pinned), setting, None)
