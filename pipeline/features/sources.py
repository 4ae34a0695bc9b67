"""Find an encoder's files, in a folder or on the Hugging Face Hub, and check that they can be used."""

import logging
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.storage import digest, file_sha256

log = logging.getLogger(__name__)

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
# Half as quick, and far better on sentiment and kinds of question. It is behind on intents.
OTHER_ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# As their model cards give them.
LICENCES = {ENGLISH: "Apache-2.0", OTHER_ENGLISH: "MIT", MULTILINGUAL: "Apache-2.0"}

# No code and no pickle is ever fetched, nor the copies of the weights for other runtimes.
_WANTED: Any = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "*.safetensors"],
    "ignore_patterns": ["onnx/*", "openvino/*", "coreml/*"],
}
_TOKENISER_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")


class EncoderUnavailable(SentlabError):
    """The encoder is not on this machine, and the Hub did not give it."""


class EncoderFiles(NamedTuple):
    folder: Path
    id: str  # a commit on the Hub, or a hash of a folder's files
    prompt: str = ""  # to put before each text, where the files do not say so themselves


def locate(encoder: str, revision: str = "main") -> EncoderFiles:
    """Return the files of a folder, or of a name on the Hub, which are downloaded once."""
    folder = Path(encoder).expanduser()
    if not folder.is_dir():
        return _from_the_hub(encoder, revision)
    _check(folder, encoder)
    # A folder may be saved again while this process runs.
    files = tuple((path, path.stat().st_mtime_ns) for path in _files_of(folder.absolute()))
    return EncoderFiles(folder.absolute(), _hash_of(files))


def _files_of(folder: Path) -> list[Path]:
    # sentence-transformers keeps its pooling in a numbered folder. Others, such as checkpoints, are not read.
    found = (*folder.glob("[!.]*"), *folder.glob("[0-9]*_*/[!.]*"))
    return sorted(path for path in found if path.is_file())


@cache
def _hash_of(files: tuple[tuple[Path, int], ...]) -> str:
    return digest([file_sha256(path) for path, _ in files])


@cache
def _from_the_hub(name: str, revision: str) -> EncoderFiles:
    if name.startswith((".", "/", "~")) or name.count("/") > 1:
        raise SentlabError(f"there is no encoder's folder at {Path(name).expanduser().absolute()}; correct the path")
    quieten()
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError, SentlabError):
        return _snapshot(snapshot_download(name, revision=revision, local_files_only=True, **_WANTED), name)
    try:
        size = sum(file.file_size for file in snapshot_download(name, revision=revision, dry_run=True, **_WANTED))
        log.info("downloading the encoder %s (%.0f MB) from the Hugging Face Hub, once", name, size / 1e6)
        folder = snapshot_download(name, revision=revision, **_WANTED)
    except Exception as error:  # the Hub's client raises its own errors, and those of its HTTP library
        cause = str(error).strip().partition("\n")[0]
        raise EncoderUnavailable(
            f"cannot load the encoder {name!r}; check its name and your network, or give a folder. {cause}"
        ) from None
    return _snapshot(folder, name)


def _snapshot(folder: str, name: str) -> EncoderFiles:
    _check(Path(folder), name)
    # The Hub's cache keeps the files under snapshots/COMMIT/.
    # E5's model cards ask for this prompt when the vectors are used as features.
    prompt = "query: " if name.startswith(("intfloat/e5-", "intfloat/multilingual-e5-")) else ""
    return EncoderFiles(Path(folder), Path(folder).name, prompt)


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


def quieten() -> None:
    """Switch off the Hugging Face libraries' telemetry and progress bars, and their converting of weights."""
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", TOKENIZERS_PARALLELISM="false", DISABLE_SAFETENSORS_CONVERSION="1")
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
