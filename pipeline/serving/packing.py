"""Write the folder that `classifier.load` reads."""

import inspect
from pathlib import Path

from sentlab.pipeline.corpora.corpus import CorpusInfo
from sentlab.pipeline.corpora.tokens import AS_SPACED, LEAVES, SPACED_LEAVES
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.models.plugins import LOADED
from sentlab.pipeline.parsing.parser import Parser
from sentlab.pipeline.serving.classifier import DESCRIPTION, PARSER, PLUGIN
from sentlab.pipeline.storage import Json, atomic_folder, write_json, write_text
from sentlab.pipeline.training.saving import save_model

CONTENTS = {DESCRIPTION, PARSER, PLUGIN, "MLmodel", "model.json", "weights.safetensors", "words.arrow"}
_MLMODEL = "flavors:\n  python_function:\n    loader_module: sentlab.pipeline.serving.pyfunc\n"


def pack(out: Path, family: str, model: Model, corpus: CorpusInfo, parser: Parser | None, provenance: Json) -> None:
    tokeniser = corpus.tokeniser
    if model.reads == "trees" and corpus.has_trees:
        tokeniser = SPACED_LEAVES if tokeniser == AS_SPACED else LEAVES
    fine = getattr(model.settings, "labels", None) == "fine"
    description = {
        "tokeniser": tokeniser,
        "node_classes": (fine and corpus.node_classes) or corpus.classes,
        "synthetic": corpus.synthetic,
        "credit": corpus.credit,
        "provenance": provenance,
    }
    with atomic_folder(out) as scratch:
        save_model(scratch, family, model, corpus.classes)
        write_json(scratch / DESCRIPTION, description)
        write_text(scratch / "MLmodel", _MLMODEL)
        if parser:
            parser.save(scratch / PARSER)
        if source := LOADED.get(inspect.getfile(type(model))):
            (scratch / PLUGIN).write_bytes(source)
