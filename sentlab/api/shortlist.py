"""The arms that `fit` compares, suited to the data and to what is at hand without a network."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow.compute as pc

from sentlab.pipeline.corpora.corpus import POOL, TRAIN, Corpus
from sentlab.pipeline.corpora.published.download import at_hand
from sentlab.pipeline.models.embedding import PRETRAINED, RANDOM
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.parsing.shapes import BALANCED
from sentlab.pipeline.storage import read_json
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study
from sentlab.pipeline.studies.grid import ArmGroup, Grid
from sentlab.pipeline.studies.parsers import parser_is_at_hand
from sentlab.pipeline.studies.preparation import prepare
from sentlab.pipeline.vectors.embed import NoWordsFound
from sentlab.pipeline.vectors.sources import CORPUS, PUBLISHED, VectorSource
from sentlab.pipeline.workspace import Workspace

log = logging.getLogger(__name__)

_ALWAYS = ("majority", "nbsvm", "cnn-rand")
_BEST_VECTORS_FIRST = ("glove-840b", "word2vec", "glove-6b-300d", "word2vec-44k")
# Under this share of running tokens, English vectors or an English parser are of no use.
_ENOUGH_KNOWN = 0.5
_FEWEST_STEPS_PER_EPOCH = 20


class Shortlist:
    def __init__(self, grid: Grid, corpus: Corpus, workspace: Workspace, weights: list[str], vectors: str | None):
        self.grid, self.corpus, self.workspace, self.weights, self.vectors = grid, corpus, workspace, weights, vectors
        self.sources = workspace.sources

    def choose(self, models: Sequence[str]) -> Grid:
        takes_vectors = not models or any(_default(model, "vectors") == PRETRAINED for model in models)
        self.vectors = self.vectors or (self._vectors_at_hand() if takes_vectors else None)
        if not models:
            models = [*_ALWAYS, "cnn-non-static"] if self.vectors else _ALWAYS
        arms = [self._arm(model) for model in dict.fromkeys(models)]
        return self.grid.model_copy(update={"arms": arms, "vectors": [VectorSource(source=self.vectors or CORPUS)]})

    def _arm(self, model: str) -> ArmGroup:
        entry, settings = entry_for(model), dict[str, object]()
        if _default(model, "vectors") == PRETRAINED and not self.vectors:
            # A preset such as cnn-static is defined by having trained vectors.
            settings["vectors"] = RANDOM if entry.family == model else CORPUS
            log.warning("%s: no pretrained vectors are at hand, so it starts from %s ones", model, settings["vectors"])
        if entry.model.reads == "trees" and not self.corpus.info.has_trees and (reason := self._why_not_parse()):
            settings["trees"] = BALANCED
            log.warning("%s: %s, so it uses balanced trees", model, reason)
        enough_steps = max(4, len(self.corpus.rows(TRAIN, POOL)) // _FEWEST_STEPS_PER_EPOCH)
        if enough_steps < (_default(model, "batch_size") or 0):
            settings["batch_size"] = enough_steps
        weights = ["none"] if model == "majority" else self.weights
        if len(weights) > 1:
            return ArmGroup(model=model, settings=settings, tune={"class_weights": weights})
        return ArmGroup(model=model, settings=settings | {"class_weights": weights[0]})

    def _vectors_at_hand(self) -> str | None:
        found = next((name for name in _BEST_VECTORS_FIRST if at_hand(PUBLISHED[name].download, self.sources)), None)
        if not found:
            return None
        source, name = VectorSource(source=found), self.corpus.info.name
        probe = self.grid.model_copy(update={"arms": [ArmGroup(model="cnn-static")], "vectors": [source]})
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
        if not parser_is_at_hand(self.corpus.info.name, self.sources):
            return "SST, which the parser learns from, is not at hand"
        return None


def _default(model: str, setting: str) -> Any:
    entry = entry_for(model)
    return getattr(entry.model.Settings(**entry.pinned), setting, None)
