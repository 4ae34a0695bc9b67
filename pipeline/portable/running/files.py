"""A bundle's description and weights, each file of which is checked against its checksum before it is read."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SentlabError
from .networks import Network, data_file, usual_threads

Json = dict[str, Any]

DESCRIPTION, WEIGHTS, FORMAT = "bundle.json", "weights", 2
_OWN_CHECKSUM = "checksum"


class Files:
    def __init__(self, folder: Path, threads: int | None) -> None:
        self.folder, self.threads = folder, usual_threads() if threads is None else max(1, threads)
        self._shared: dict[str, Any] = {}
        try:
            self.about: Json = json.loads((folder / DESCRIPTION).read_bytes())
            is_newer = self.about["format"] > FORMAT
        except (OSError, ValueError, KeyError, TypeError):
            raise _damaged(folder / DESCRIPTION) from None
        if is_newer:
            raise SentlabError(f"{folder} was written by a newer sentlab; open it with its own predict.py")
        if self.about != with_own_checksum(self.about):
            raise _damaged(folder / DESCRIPTION)

    def path(self, name: str) -> Path:
        path = self.folder / WEIGHTS / name
        if not path.is_file() or checksum(path) != self.about["checksums"][name]:
            raise _damaged(path)
        return path

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        with np.load(self.path(f"{name}.npz"), allow_pickle=False) as stored:
            return dict(stored)

    def network(self, name: str) -> Network:
        graph = self.path(f"{name}.onnx")
        if data_file(graph).name in self.about["checksums"]:
            self.path(data_file(graph).name)
        return Network(graph, self.threads, name in self.about["eight_bit"])

    def tokeniser(self, name: str) -> Any:
        from tokenizers import Tokenizer  # which only a bundle with an encoder has

        return Tokenizer.from_file(str(self.path(f"{name}.tokenizer.json")))

    def shared(self, name: str, load: Callable[[], Any]) -> Any:
        """Return something that several parts of an ensemble use, loading it only once."""
        if name not in self._shared:
            self._shared[name] = load()
        return self._shared[name]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def with_own_checksum(about: Json) -> Json:
    """Return a description with the checksum of all else in it. Line endings, which git may change, do not count."""
    rest = {key: value for key, value in about.items() if key != _OWN_CHECKSUM}
    return rest | {_OWN_CHECKSUM: hashlib.sha256(json.dumps(rest).encode()).hexdigest()}


def _damaged(path: Path) -> SentlabError:
    return SentlabError(f"{path} is missing or damaged; copy the whole bundle again")
