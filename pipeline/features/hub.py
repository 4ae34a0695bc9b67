"""Fetch an encoder's files from the Hugging Face Hub, whole and once."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..messages import SentlabError

log = logging.getLogger(__name__)

MODULES, WINDOW = "modules.json", "sentence_bert_config.json"
# No code and no pickle is ever fetched, nor the copies of the weights for other runtimes.
_WANTED: Any = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "*.safetensors"],
    "ignore_patterns": ["onnx/*", "openvino/*", "coreml/*"],
}


class EncoderUnavailable(SentlabError):
    """The encoder is not on this machine, and the Hub did not give it."""


def snapshot(name: str, revision: str) -> Path:
    """Return the folder in the Hub's cache that holds all of an encoder. It is named by its commit."""
    quieten()
    from huggingface_hub import constants, get_cached_repo_tree, model_info, snapshot_download

    cached = None
    with suppress(Exception):  # whatever the cache lacks is asked for below, where a failure is explained
        cached = Path(snapshot_download(name, revision=revision, local_files_only=True, **_WANTED))
        # The line above finds a file missing only if it has this listing. Other libraries fetch files without one.
        get_cached_repo_tree(name, revision=revision)
        return cached
    try:
        commit = cached.name if cached else revision
        # This fails at once if there is no network, where listing the files would try again for half a minute.
        model_info(name, revision=commit, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        files = snapshot_download(name, revision=commit, dry_run=True, **_WANTED)
        if size := sum(file.file_size for file in files if file.will_download):
            log.info("downloading the encoder %s (%.0f MB) from the Hugging Face Hub, once", name, size / 1e6)
        return Path(snapshot_download(name, revision=commit, **_WANTED))
    except Exception as error:  # the Hub's client raises its own errors, and those of its HTTP library
        if cached and _seems_whole(cached, name):
            return cached
        lacking = f"the Hub's cache has it without {MODULES} or {WINDOW}, and " if cached else ""
        raise EncoderUnavailable(f"cannot load the encoder {name!r}: {lacking}{_explained(error, revision)}") from None


def _seems_whole(folder: Path, name: str) -> bool:
    """Say whether it has what gives its pooling and its window, or the Hub has said that it has no such files."""
    from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache

    has_both = (folder / MODULES).is_file() and (folder / WINDOW).is_file()
    return has_both or try_to_load_from_cache(name, MODULES, revision=folder.name) is _CACHED_NO_EXIST


def _explained(error: BaseException, revision: str) -> str:
    """Return the cause and the cure of a failure to download."""
    from huggingface_hub import errors

    # These two say only that it did not work.
    while isinstance(error, errors.DryRunError | errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    said = str(error).strip().partition("\n")[0]
    if isinstance(error, errors.GatedRepoError):
        return "it is gated; accept its terms on its page on the Hub, and log in with `hf auth login` or set HF_TOKEN"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"it has no revision {revision!r} on the Hub; correct `revision`"
    if status in (401, 404) or isinstance(error, errors.HFValidationError):
        return "no folder and no public model on the Hub has that name; correct it, or for a private one set HF_TOKEN"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE forbids downloading it; unset that, or give a folder"
    if status:
        return f"the Hub refused it, with status {status}; check your token, try again later, or give a folder"
    if isinstance(error, OSError) and error.errno:
        return f"it cannot be stored; make room, or set HF_HOME to another folder. {said}"
    return f"the Hub cannot be reached; check your network, or give a folder. {said}"


def quieten() -> None:
    """Switch off the Hugging Face libraries' telemetry and progress bars, and their converting of weights."""
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", TOKENIZERS_PARALLELISM="false", DISABLE_SAFETENSORS_CONVERSION="1")
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
