"""Turn a trained model into a classifier that stands alone."""

from typing import TYPE_CHECKING

from sentlab.pipeline.corpora.corpus import CorpusInfo
from sentlab.pipeline.corpora.tokens import AS_SPACED, LEAVES, SPACED_LEAVES
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.models.plugins import SOURCES
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.serving.classifier import Classifier
from sentlab.pipeline.storage import Json

if TYPE_CHECKING:  # the parser imports torch
    from sentlab.pipeline.parsing.parser import Parser


def as_classifier(
    family: str, model: Model, corpus: CorpusInfo, parser: "Parser | None", provenance: Json
) -> Classifier:
    tokeniser = corpus.tokeniser
    if model.reads == "trees" and corpus.has_trees:
        tokeniser = SPACED_LEAVES if tokeniser == AS_SPACED else LEAVES
    fine = getattr(model.settings, "labels", None) == "fine"
    about = {
        "tokeniser": tokeniser,
        "node_classes": list((fine and corpus.node_classes) or corpus.classes),
        "synthetic": corpus.synthetic,
        "credit": corpus.credit,
        "provenance": provenance,
    }
    return Classifier(list(corpus.classes), about, model, parser, family, SOURCES.get(entry_for(family).module))
