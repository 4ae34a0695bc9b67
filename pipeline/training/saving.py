"""A trained model as a folder: model.json, words.arrow and weights.safetensors. Nothing in it is a pickle."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.forms.base import LABEL
from sentlab.pipeline.models.base import Model, Task
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.storage import DamagedFile, digest, read_json, read_table, write_json, write_table
from sentlab.pipeline.vectors.matrix import WordVectors


def save_model(folder: Path, family: str, model: Model, classes: tuple[str, ...]) -> None:
    task = model.task
    folder.mkdir(parents=True, exist_ok=True)
    save_file(model.weights(), folder / "weights.safetensors")
    write_table(folder / "words.arrow", pa.table({"word": task.words}))
    description = {
        "model": family,
        "settings": model.settings.dump_for(task.name),
        "seed": task.seed,
        "classes": classes,
        "class_of_node_label": task.class_of_node_label,
        "vector_dim": task.vectors.matrix.shape[1] if task.vectors else None,
        "words_hash": digest(task.words),
    }
    if task.name != LABEL:
        description |= {"form": task.form, "paired": task.paired}
    if task.target_words:
        description["target_words"] = task.target_words
    write_json(folder / "model.json", description)


def load_model(folder: Path, device: str = "cpu", kind: type[Model] | None = None) -> Model:
    """Open a model's folder. `kind` is its class, if that is not to be found by its name."""
    saved = read_json(folder / "model.json")
    words = read_table(folder / "words.arrow")["word"].to_pylist()
    if digest(words) != saved["words_hash"]:
        raise SentlabError(f"{folder / 'words.arrow'} is not the vocabulary this model was trained with; restore it")
    vectors = None
    if saved["vector_dim"]:
        # Only their shape matters: the saved weights replace them.
        vectors = WordVectors(np.zeros((len(words), saved["vector_dim"]), np.float32), np.zeros(len(words), bool))
    task = Task(words, len(saved["classes"]), saved["seed"], vectors, tuple(saved["class_of_node_label"]), device)
    form, paired = saved.get("form", LABEL), saved.get("paired", False)
    task = replace(task, form=form, paired=paired, class_names=tuple(saved["classes"]))
    task = replace(task, target_words=tuple(saved.get("target_words", ())))
    kind = kind or entry_for(saved["model"]).model
    model = kind(kind.Settings(**kind.Settings.completed(saved["settings"], task.name)), task)
    try:
        model.load_weights(load_file(folder / "weights.safetensors"))
    except SafetensorError:
        raise DamagedFile(folder / "weights.safetensors") from None
    return model
