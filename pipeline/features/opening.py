"""Open a frozen encoder in the quickest way that suits it and this machine."""

from functools import lru_cache
from pathlib import Path

from .bert import BertEncoder, open_bert
from .frozen import FrozenEncoder
from .sources import files_of

AnyEncoder = BertEncoder | FrozenEncoder


def open_encoder(folder: Path, prompt: str = "", device: str = "cpu") -> AnyEncoder:
    """Return the encoder in a folder. Models that ask for the same files share it."""
    stamps = tuple((path.stat().st_ino, path.stat().st_mtime_ns) for path in files_of(folder))
    return _opened(folder.absolute(), prompt, device, stamps)


@lru_cache(maxsize=2)  # a model may have two
def _opened(folder: Path, prompt: str, device: str, _stamps: object) -> AnyEncoder:
    return (open_bert(folder, prompt) if device == "cpu" else None) or FrozenEncoder(folder, prompt, device)
