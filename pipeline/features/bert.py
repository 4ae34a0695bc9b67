"""The usual sentence encoder, a BERT with mean pooling, run by ONNX Runtime.

That is quicker than torch, and spares the seconds that importing sentence-transformers takes. `FrozenEncoder` is its
plain twin, and takes every other encoder, and any folder that has something wrong with it.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ..portable.running.encoder import Encoder
from ..portable.running.networks import Network, usual_threads
from ..storage import Json, write_files
from .bert_graph import WORD_TABLE, bert_graph, weight_shapes
from .frozen import LONGEST_WINDOW
from .hub import MODULES, WINDOW, quieten

_WEIGHTS, _PROMPTS, _POOLING = "model.safetensors", "config_sentence_transformers.json", "1_Pooling/config.json"
_TOKENISER, _ITS_SETTINGS = "tokenizer.json", "tokenizer_config.json"
_FILES = ("config.json", _TOKENISER, _ITS_SETTINGS, MODULES, WINDOW, _PROMPTS, _POOLING)
_MEAN_POOLED = [("Transformer", ""), ("Pooling", "1_Pooling"), ("Normalize", "2_Normalize")]
_PLAIN = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
_LARGEST_GRAPH = 1_500_000_000  # bytes; protobuf allows 2 GB


class BertEncoder(Encoder):
    """It holds its files, so that it can be saved whatever becomes of their folder."""

    def __init__(self, files: dict[str, bytes], weights: dict[str, np.ndarray], prompt: str) -> None:
        quieten()
        from tokenizers import Tokenizer

        self.files, self.weights, self.config = files, weights, _read(files, "config.json")
        tokeniser, prompts = Tokenizer.from_buffer(files[_TOKENISER]), _read(files, _PROMPTS)
        tokeniser.no_padding()
        tokeniser.no_truncation()
        longest = _read(files, WINDOW).get("max_seq_length") or _read(files, _ITS_SETTINGS).get("model_max_length")
        longest = min(longest or LONGEST_WINDOW, LONGEST_WINDOW, self.config["max_position_embeddings"])
        own_prompt = (prompts.get("prompts") or {}).get(prompts.get("default_prompt_name"), "")
        super().__init__(tokeniser, longest, prompt or own_prompt)
        self.size = self.config["hidden_size"]
        self.parameters = sum(array.size for array in weights.values() if array.dtype == np.float32)

    @cached_property
    def network(self) -> Network:  # type: ignore[override]
        """It is made when first needed, since a model is often opened only to be saved."""
        return Network(bert_graph(self.config, self.weights, False), usual_threads(), words=self.weights[WORD_TABLE])

    def changed_by(self, changes: Mapping[str, np.ndarray]) -> "BertEncoder":
        """Return a copy, with these added to the weights of their names."""
        changed = {name: self.weights[name] + change for name, change in changes.items()}
        copied = copy(self)
        copied.weights, copied._last = self.weights | changed, ([], np.zeros(0))
        vars(copied).pop("network", None)
        return copied

    def save(self, folder: Path) -> None:
        prompts = {"prompts": {"features": self.prompt}, "default_prompt_name": "features"} if self.prompt else {}
        write_files(folder, self.files | {_PROMPTS: json.dumps(prompts).encode()})
        save_file(self.weights, folder / _WEIGHTS, {"format": "pt"})

    def write_graph(self, path: Path) -> None:
        path.write_bytes(bert_graph(self.config, self.weights, True))


def open_bert(folder: Path, prompt: str) -> BertEncoder | None:
    """Return the encoder in a folder, or None unless it is sure to give the vectors that `FrozenEncoder` would."""
    files = {name: (folder / name).read_bytes() for name in _FILES if (folder / name).is_file()}
    # What cannot be read here is left to sentence-transformers, which reads more, and else says what is wrong.
    with suppress(ValueError, KeyError, TypeError, AttributeError, OSError, SafetensorError):
        config = _read(files, "config.json")
        is_plain = all(config.get(key, value) == value for key, value in _PLAIN.items()) and "model_type" in config
        is_usual = is_plain and _pools_by_mean(files, folder) and _is_its_whole_tokeniser(files)
        if is_usual and (folder / _WEIGHTS).stat().st_size < _LARGEST_GRAPH:
            weights = load_file(folder / _WEIGHTS)
            if all(_is_sound(weights[name], shape) for name, shape in weight_shapes(config).items()):
                return BertEncoder(files, weights, prompt)
    return None


def _read(files: dict[str, bytes], name: str) -> Json:
    return json.loads(files.get(name, b"{}"))


def _is_sound(weight: np.ndarray, shape: tuple[int, ...]) -> bool:
    return weight.shape == shape and weight.dtype == np.float32 and bool(np.isfinite(weight.sum()))


def _pools_by_mean(files: dict[str, bytes], folder: Path) -> bool:
    if MODULES not in files:  # sentence-transformers then takes the mean
        return WINDOW not in files and not any(folder.glob("[0-9]*_Pooling"))
    modules = [(module["type"].rpartition(".")[2], module["path"]) for module in json.loads(files[MODULES])]
    pooling = _read(files, _POOLING)
    modes = {key: value for key, value in pooling.items() if key.startswith("pooling_mode") and value}
    is_mean = modes in ({"pooling_mode": "mean"}, {"pooling_mode_mean_tokens": True})
    return modules in (_MEAN_POOLED, _MEAN_POOLED[:2]) and is_mean and pooling.get("include_prompt", True)


def _is_its_whole_tokeniser(files: dict[str, bytes]) -> bool:
    """Say whether no other file changes what tokenizer.json says, as transformers would let it."""
    settings = _read(files, _ITS_SETTINGS)
    if _TOKENISER not in files or _read(files, WINDOW).get("do_lower_case"):
        return False
    if settings.get("tokenizer_class") in ("PreTrainedTokenizerFast", "TokenizersBackend"):
        return True
    normaliser = _read(files, _TOKENISER)["normalizer"]
    return settings.get("tokenizer_class") in ("BertTokenizer", "BertTokenizerFast") and (
        (normaliser["lowercase"], normaliser["strip_accents"], normaliser["handle_chinese_chars"])
        == (
            settings.get("do_lower_case", True),
            settings.get("strip_accents"),
            settings.get("tokenize_chinese_chars", True),
        )
    )
