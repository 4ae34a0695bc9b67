"""Any frozen sentence encoder, run by sentence-transformers. It gives a text of any length vectors of length 1.

The first is the encoder's own. The second is the mean of an inner layer, which keeps more of how a text is worded.
"""

import json
import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy, deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from ..borrowing import full_precision, one_torch_thread
from ..messages import SentlabError
from ..portable.text.windows import stretches, unit_means
from .hub import MODULES, WINDOW, quieten
from .weights import copy_into_memory, require_whole

# Raise this when a change here gives texts other vectors, so that cached ones are not used.
RECIPE = 2
# Attention's cost grows with the square of a window, so encoders that allow more get this many pieces.
LONGEST_WINDOW = 512
_PIECES_PER_BATCH = {"cpu": 600, "cuda": 16_000}


class FrozenEncoder:
    """An encoder in memory, with its own pooling and default prompt. No code that comes with it is run."""

    def __init__(self, folder: Path, prompt: str = "", device: str = "cpu") -> None:
        if not (folder / MODULES).is_file() and ((folder / WINDOW).is_file() or any(folder.glob("[0-9]*_Pooling"))):
            raise SentlabError(f"{folder} lacks {MODULES}, so it would be pooled in another way; copy the whole folder")
        quieten()
        import torch
        import transformers
        from sentence_transformers import SentenceTransformer

        logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        options: dict[str, Any] = {"model_kwargs": {"use_safetensors": True, "dtype": torch.float32}}
        if prompt:
            options |= {"prompts": {"features": prompt}, "default_prompt_name": "features"}
        try:
            with torch.random.fork_rng([]):
                self.network: Any = SentenceTransformer(str(folder), device="cpu", local_files_only=True, **options)
                _require_whole(self.network, folder)
            copy_into_memory(self.network)
            self.network.max_seq_length = min(self.network.max_seq_length or LONGEST_WINDOW, LONGEST_WINDOW)
            if hasattr(self.network[0], "auto_model"):
                self.network[0].auto_model.config.output_hidden_states = True
            self.network[-1].register_forward_hook(_with_inner_vectors)
            self.size = self._encode_whole(["a", "a b"]).shape[-1]
        except SentlabError:
            raise
        except Exception as error:  # each architecture has its own ways to fail
            cause = str(error).strip().partition("\n")[0]
            raise SentlabError(
                f"{folder} cannot be used as a sentence encoder; choose one made for sentence-transformers. {cause}"
            ) from None
        self.device, self.longest = device, self.network.max_seq_length
        self.prompt = self.network.prompts.get(self.network.default_prompt_name, "")
        self.parameters = sum(weights.numel() for weights in self.network.parameters())
        self._last: tuple[list[str], np.ndarray] = [], np.zeros(0)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return (text, depth, size). The last answer is kept, since an ensemble's members ask in turn."""
        asked, vectors = self._last
        if asked != list(texts):
            vectors = self._encode_whole(texts, self.device)
            self._last = list(texts), vectors
        return vectors

    def _encode_whole(self, texts: Sequence[str], device: str = "cpu") -> np.ndarray:
        """Return the mean of each text's windows, which are equally long."""
        windows = [stretches(text, self.network.max_seq_length, self._offsets) for text in texts]
        vectors = self._encode_windows([window for of_text in windows for window in of_text], device)
        return unit_means(vectors, list(map(len, windows)))

    def _encode_windows(self, windows: list[str], device: str) -> np.ndarray:
        """Encode batches side by side, each on one thread.

        Torch's own threads wait for each other after every operation, which on a busy machine is many times slower.
        """
        import torch

        lengths = np.array([len(pieces) for pieces in self.network.tokenizer(windows, verbose=False)["input_ids"]])
        order = np.argsort(lengths, kind="stable")
        batches = np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // _PIECES_PER_BATCH[device])) + 1)

        def encode(batch: np.ndarray) -> np.ndarray:
            options = {"batch_size": len(batch), "show_progress_bar": False}
            with torch.autocast("cpu", enabled=False):  # a notebook may have switched it on
                return self.network.encode([windows[row] for row in batch], device=device, **options)

        with one_torch_thread() as threads, full_precision(device):
            pool = ThreadPoolExecutor(threads if device == "cpu" else 1, initializer=start_on_one_thread)
            try:
                vectors = [encode(batches[0])]  # alone, since it sets the tokeniser up
                vectors += pool.map(encode, batches[1:])
            finally:
                pool.shutdown(cancel_futures=True)
        return np.concatenate(vectors)[np.argsort(order)]

    def _offsets(self, text: str) -> list[tuple[int, int]]:
        found = self.network.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return found["offset_mapping"]

    def changed_by(self, changes: Mapping[str, np.ndarray]) -> "FrozenEncoder":
        """Return a copy, with these added to the weights of their names."""
        import torch

        changed = copy(self)
        changed.network, changed._last = deepcopy(self.network), ([], np.zeros(0))
        weights = dict(changed.network[0].auto_model.named_parameters())
        for name, change in changes.items():
            weights[name].data += torch.tensor(change)
        return changed

    def save(self, folder: Path) -> None:
        self.network.save(str(folder), create_model_card=False)


def inner_states(by_layer: Sequence[Any]) -> Any:
    """Return the states two thirds of the way up, given those of the embeddings and of every layer."""
    return by_layer[round((len(by_layer) - 1) * 2 / 3)]


def _with_inner_vectors(_module: Any, _inputs: Any, features: dict[str, Any]) -> None:
    """Make the last module give (text, depth, size). Not every encoder has an inner vector of its own one's size."""
    import torch

    vectors = [features["sentence_embedding"]]
    if "all_layer_embeddings" in features:
        inner = (inner_states(features["all_layer_embeddings"]) * features["attention_mask"][..., None]).sum(1)
        vectors += [inner] if inner.shape[1] == vectors[0].shape[1] else []
    features["sentence_embedding"] = torch.nn.functional.normalize(torch.stack(vectors, 1), dim=2)


def _require_whole(network: Any, folder: Path) -> None:
    """Ask transformers what it could not load, which sentence-transformers does not pass on."""
    modules = json.loads((folder / MODULES).read_bytes()) if (folder / MODULES).is_file() else []
    places = {module["name"]: module["path"] for module in modules}
    for name, module in network.named_children():
        if (loaded := getattr(module, "auto_model", None)) is not None:
            options = {"config": loaded.config, "use_safetensors": True, "output_loading_info": True}
            again, loading = type(loaded).from_pretrained(folder / places.get(name, ""), **options)
            require_whole(again, loading, str(folder))


def start_on_one_thread() -> None:
    import torch

    torch.get_num_threads()  # torch sets a thread up at its first use, with the number that any thread set last
    torch.set_num_threads(1)
