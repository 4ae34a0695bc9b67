"""Turn trained models into a classifier that stands alone."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

from ..corpora.corpus import CorpusInfo
from ..models.base import Model
from ..models.plugins import SOURCES
from ..models.registry import entry_for
from ..portable.text.tokens import AS_SPACED, LEAVES, SPACED_LEAVES
from ..storage import Json
from .classifier import ENSEMBLE, Classifier

if TYPE_CHECKING:  # the parser imports torch
    from ..parsing.parser import Parser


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
        "form": corpus.form,
        "paired": corpus.paired,
    }
    if corpus.inputs:
        about["inputs"] = [list(column) for column in corpus.inputs]
    if corpus.other is not None:
        about["other"] = corpus.other
    if corpus.scoring:
        about["scoring"] = corpus.scoring.model_dump()
    plugin = SOURCES.get(entry_for(family).module)
    return Classifier.of(corpus.form)(list(corpus.classes), about, model, parser, family, plugin)


def calibrated(classifier: Classifier, weight: float) -> Classifier:
    """Return one model with its log-probabilities multiplied by `weight`, in place of any earlier weight."""
    if classifier.members or not 0 < weight < inf:
        raise ValueError(f"calibration takes one model and a weight above 0, not {classifier.family} and {weight}")
    return replace(classifier, weights=(float(weight),))


def with_rule(classifier: Classifier, rule: Json) -> Classifier:
    """Return a model with what its form needs to turn outputs into answers, such as thresholds."""
    return replace(classifier, about=classifier.about | {"rule": rule}) if rule else classifier


def ensemble_of(members: Sequence[Classifier], weights: Sequence[float], provenance: Json) -> Classifier:
    """Return a classifier that pools its members' outputs. A member of weight 0 is left out."""
    if not (all(0 <= weight < inf for weight in weights) and any(weights)):
        raise ValueError(f"an ensemble's weights must be 0 or more, and not all 0: {list(weights)}")
    if any(member.weights or member.labels != members[0].labels for member in members):
        raise ValueError("an ensemble's members must be uncalibrated, and have the same labels in the same order")
    kept = tuple(member for member, weight in zip(members, weights, strict=True) if weight)
    about: Json = {
        "members": [member.family for member in kept],
        "synthetic": kept[0].about["synthetic"],
        "credit": kept[0].about["credit"],
        "provenance": provenance,
        "form": kept[0].task,
        "paired": kept[0].paired,
        **{key: kept[0].about[key] for key in ("inputs", "other") if key in kept[0].about},
    }
    return type(kept[0])(
        kept[0].labels, about, None, None, ENSEMBLE, None, tuple(map(float, filter(None, weights))), kept
    )
