"""Find a verified copy of a pinned file, and download it only if there is none."""

import hashlib
import logging
import lzma
import os
import time
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import requests

from ..messages import SentlabError, without_credentials
from ..progress import report_end, report_progress
from .recipe import Source

log = logging.getLogger(__name__)

CONNECT_SECONDS = 4.0
SILENCE_SECONDS = 30.0
RETRY_PAUSES = (0.25, 1.0)


def cache_folder() -> Path:
    return Path(os.environ.get("SENTLAB_CACHE") or pooch.os_cache("sentlab")).expanduser()


def at_hand(source: Source, folders: Sequence[Path] = ()) -> Path | None:
    """Return a verified copy from `SENTLAB_MIRROR`, `folders` or the cache, in that order, or None."""
    for folder in (*_mirror(), *folders, cache_folder()):
        path = folder / source.name
        try:
            if not path.exists():
                continue
            if _matches_pin(path, source):
                return path
            log.warning("ignoring %s: it does not match the pinned sha256 %s", path, source.sha256)
        except OSError as error:
            log.warning("ignoring %s: %s", path, error.strerror or error)
    return None


def locate(source: Source, folders: Sequence[Path] = ()) -> Path:
    """Return a verified copy, downloading it into the cache if none is at hand."""
    cache = cache_folder()
    try:
        return at_hand(source, folders) or _download(source, cache)
    except OSError as error:
        raise SentlabError(
            f"cannot save {source.name} in {cache}: {error.strerror}; set SENTLAB_CACHE to a writable folder with room"
        ) from None


def _mirror() -> list[Path]:
    name = os.environ.get("SENTLAB_MIRROR")
    if not name:
        return []
    folder = Path(name).expanduser()
    if not folder.is_dir():
        log.warning("ignoring SENTLAB_MIRROR: %s is not a folder", without_credentials(name))
        return []
    return [folder]


def _matches_pin(path: Path, source: Source) -> bool:
    if source.member is None:
        return bool(pooch.file_hash(str(path)) == source.sha256)
    try:
        with zipfile.ZipFile(path) as archive, archive.open(source.member) as member:
            return hashlib.file_digest(member, "sha256").hexdigest() == source.sha256  # type: ignore[call-overload]
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError):
        return False


def _download(source: Source, cache: Path) -> Path:
    cache.mkdir(parents=True, exist_ok=True)
    failures = []
    # The scratch folder is private and on the cache's disk, so processes that race each rename a whole file.
    with TemporaryDirectory(dir=cache, prefix=".", suffix=".partial") as scratch:
        candidate = Path(scratch, source.name)
        for url in source.urls:
            try:
                _fetch_with_retries(url, candidate)
            except requests.RequestException as error:
                reason = _reason(error)
            else:
                if _matches_pin(candidate, source):
                    return candidate.replace(cache / source.name)
                reason = "sent a file with the wrong sha256"
            failures.append(f"{without_credentials(url)} ({reason})")
    raise SentlabError(
        f"cannot download {source.name} from {' or '.join(failures)}\n"
        "Put a copy in a folder and set SENTLAB_MIRROR to it, or run `sentlab demo`, which needs no network."
    )


def _fetch_with_retries(url: str, path: Path) -> None:
    for pause in RETRY_PAUSES:
        try:
            return _fetch(url, path)
        except requests.RequestException as error:
            if not _worth_retrying(error):
                raise
        time.sleep(pause)
    return _fetch(url, path)


def _worth_retrying(error: requests.RequestException) -> bool:
    if error.response is not None:
        return error.response.status_code == 429 or error.response.status_code >= 500
    # A network that drops packets would make the user wait out every time-out.
    return not isinstance(error, requests.ConnectTimeout)


def _fetch(url: str, path: Path) -> None:
    # Otherwise Content-Length, the bar's total, counts compressed bytes.
    headers, timeout = {"Accept-Encoding": "identity"}, (CONNECT_SECONDS, SILENCE_SECONDS)
    try:
        with requests.get(url, headers=headers, timeout=timeout, stream=True) as reply, path.open("wb") as file:
            reply.raise_for_status()
            total = int(reply.headers.get("Content-Length", 0))
            whole = f" of {total / 1e6:,.1f}" if total else ""
            for block in reply.iter_content(1 << 16):
                file.write(block)
                report_progress(path.name, path.name, file.tell(), total or None, f"{file.tell() / 1e6:,.1f}{whole} MB")
    finally:
        report_end(path.name)
    log.info("downloaded %s from %s", path.name, without_credentials(url))


def _reason(error: requests.RequestException) -> str:
    """Say why a request failed, without the error's own text, which can quote a URL's or a proxy's credentials."""
    if error.response is not None:
        return f"HTTP {error.response.status_code}"
    reasons = {
        requests.Timeout: "timed out",
        requests.exceptions.SSLError: "TLS failed",
        requests.exceptions.ProxyError: "the proxy failed",
        requests.exceptions.ChunkedEncodingError: "cut short",
        requests.ConnectionError: "no connection",
    }
    return next((reason for kind, reason in reasons.items() if isinstance(error, kind)), type(error).__name__)
