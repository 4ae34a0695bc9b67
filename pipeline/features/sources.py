"""Find an encoder's files, in a folder or on the Hugging Face Hub, and check that they can be used."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..messages import SentlabError
from ..storage import digest, file_sha256
from .hub import snapshot

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
# Half as quick, and far better on sentiment and kinds of question. It is behind on intents.
OTHER_ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# As their model cards give them.
LICENCES = {ENGLISH: "Apache-2.0", OTHER_ENGLISH: "MIT", MULTILINGUAL: "Apache-2.0"}
# So that every machine has the same, whenever it first fetched them.
_COMMITS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    OTHER_ENGLISH: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}

# E5's model cards ask for this prompt when the vectors are used as features. Its files do not.
_E5_PROMPT, _E5_ON_THE_HUB = "query: ", ("intfloat/e5-", "intfloat/multilingual-e5-")
_E5_FOLDER = re.compile(r"(^|/|intfloat[-_]+)(multilingual-)?e5(-(small|base|large)[^/]*)?(/snapshots/\w+)?/?$", re.I)
_TOKENISER_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")


class EncoderFiles(NamedTuple):
    folder: Path
    id: str  # a commit on the Hub, or a hash of a folder's files
    prompt: str = ""  # to put before each text, in place of any that the files name


def usual_revision(encoder: str) -> str:
    return _COMMITS.get(encoder, "main")


def is_a_folder_of_e5(encoder: str) -> bool:
    """Say whether a path is named as a copy of E5 would be."""
    return not encoder.startswith(_E5_ON_THE_HUB) and bool(_E5_FOLDER.search(encoder))


def locate(encoder: str, revision: str | None = None, prompt: str | None = None) -> EncoderFiles:
    """Return the files of a folder, or of a name on the Hub, which are downloaded once."""
    folder = Path(encoder).expanduser()
    if prompt is None:
        is_e5 = encoder.startswith(_E5_ON_THE_HUB) or (folder.is_dir() and is_a_folder_of_e5(encoder))
        prompt = _E5_PROMPT if is_e5 else ""
    if not folder.is_dir():
        folder = _from_the_hub(encoder, revision or usual_revision(encoder))
        return EncoderFiles(folder, folder.name, prompt)
    _check(folder, encoder)
    # A folder may be saved again while this process runs.
    files = tuple((path, path.stat().st_mtime_ns) for path in files_of(folder.absolute()))
    return EncoderFiles(folder.absolute(), _hash_of(files), prompt)


def files_of(folder: Path) -> list[Path]:
    # sentence-transformers keeps its pooling in a numbered folder. Others, such as checkpoints, are not read.
    found = (*folder.glob("[!.]*"), *folder.glob("[0-9]*_*/[!.]*"))
    return sorted(path for path in found if path.is_file())


@cache
def _hash_of(files: tuple[tuple[Path, int], ...]) -> str:
    return digest([file_sha256(path) for path, _ in files])


@cache
def _from_the_hub(name: str, revision: str) -> Path:
    if name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise SentlabError(f"there is no encoder's folder at {Path(name).expanduser().absolute()}; correct the path")
    _check(folder := snapshot(name, revision), name)
    return folder


def _check(folder: Path, name: str) -> None:
    if not (folder / "config.json").is_file():
        raise SentlabError(f"the encoder {name!r} has no config.json; give a folder that `save_pretrained` wrote")
    if not any(folder.glob("*.safetensors")):
        raise SentlabError(
            f"the encoder {name!r} has no .safetensors weights, and others can run code when loaded; "
            "if you trust it, load it with transformers and save it again with `save_pretrained`"
        )
    if not any(any(folder.glob(pattern)) for pattern in _TOKENISER_FILES):
        raise SentlabError(f"the encoder {name!r} has no tokeniser files; save its tokeniser into the same folder")
