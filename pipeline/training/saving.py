"""A trained model as a folder: model.json, words.arrow and weights.safetensors. Nothing in it is a pickle."""

from dataclasses import replace
from itertools import starmap
from pathlib import Path

import numpy as np
import pyarrow as pa
from safetensors import SafetensorError
from safetensors.numpy import load, save_file

from ..messages import SentlabError
from ..migrations import current_model
from ..models.base import Model
from ..models.heads.base import head_of
from ..models.registry import entry_for
from ..models.task import Task
from ..portable.tasks import Input
from ..portable.text.hashing import HashedTerms
from ..storage import DamagedFile, digest, read_json, read_table, write_json, write_table
from ..user_folders.privacy import hide_from_git
from ..vectors.vocabulary import WordVectors


def can_hash_words(model: Model) -> bool:
    """Say whether a model needs no spellings. One that writes does, and so may a user's own."""
    return not model.output_head.writes_words and type(model).__module__.startswith("sentlab.")


def reads_words(model: Model) -> bool:
    """Say whether one of our models has a use for its task's words. A tagger's text is cut into words by them."""
    reads_tokens = model.reads != "text" and model.traits_with(model.settings).reads_input
    return reads_tokens or model.output_head.reads_spellings


def hashed_words(model: Model) -> HashedTerms:
    return model.task.hashed_words or HashedTerms.of(model.task.words if reads_words(model) else [""])


def save_model(folder: Path, family: str, model: Model, classes: tuple[str, ...], to_ship: bool = False) -> None:
    """Write a model's folder. One that is `to_ship` spells no words, if it can do without."""
    task = model.task
    hashed = hashed_words(model) if to_ship and can_hash_words(model) else task.hashed_words
    words = hashed.stand_ins() if hashed else task.words
    folder.mkdir(parents=True, exist_ok=True)
    save_file(model.weights(), folder / "weights.safetensors")
    write_table(folder / "words.arrow", pa.table({"hash": hashed.hashes} if hashed else {"word": words}))
    if to_ship and model.keeps_rows:
        hide_from_git(folder)
    description = {
        "model": family,
        "settings": model.settings.dump_for(task.form, task.paired),
        "form": task.form,
        "paired": task.paired,
        "seed": task.seed,
        "classes": classes,
        "class_of_node_label": task.class_of_node_label,
        "vector_dim": task.vectors.matrix.shape[1] if task.vectors else None,
        "words_hash": digest(words),
        "target_words": task.target_words,
        "inputs": task.inputs,
        "other": task.other,
    }
    if hashed:
        description["salt"] = hashed.salt.hex()
    write_json(folder / "model.json", description, durable=False)  # it lies in a folder that is synced whole


def load_model(folder: Path, device: str = "cpu", kind: type[Model] | None = None) -> Model:
    """Open a model's folder. `kind` is its class, if that is not to be found by its name."""
    saved = current_model(read_json(folder / "model.json"))
    column = read_table(folder / "words.arrow").column(0)
    hashed = HashedTerms(np.array(column), bytes.fromhex(saved["salt"])) if column.type == pa.uint64() else None
    words = hashed.stand_ins() if hashed else column.to_pylist()
    if digest(words) != saved["words_hash"]:
        raise SentlabError(f"{folder / 'words.arrow'} is not the vocabulary this model was trained with; restore it")
    vectors = None
    if saved["vector_dim"]:
        # Only their shape matters: the saved weights replace them.
        vectors = WordVectors(np.zeros((len(words), saved["vector_dim"]), np.float32), np.zeros(len(words), bool))
    form, paired, classes = saved["form"], saved["paired"], tuple(saved["classes"])
    outputs = head_of(form).output_count(classes)
    task = Task(words, outputs, saved["seed"], vectors, tuple(saved["class_of_node_label"]), device)
    task = replace(task, form=form, paired=paired, class_names=classes)
    task = replace(task, target_words=tuple(saved["target_words"]), hashed_words=hashed)
    task = replace(task, inputs=tuple(starmap(Input, saved["inputs"])), other=saved["other"])
    kind = kind or entry_for(saved["model"]).model
    model = kind(kind.Settings(**kind.Settings.completed(saved["settings"], form, paired)), task)
    try:
        # Not mapped into memory, where a new file that is copied over this one would change a running model.
        model.load_weights(load((folder / "weights.safetensors").read_bytes()))
    except SafetensorError:
        raise DamagedFile(folder / "weights.safetensors") from None
    return model
