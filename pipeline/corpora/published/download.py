"""Find a verified copy of a pinned file, and download it only if there is none."""

import hashlib
import lzma
import os
import sys
import time
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from sentlab.pipeline.corpora.published.source import Source
from sentlab.pipeline.errors import SentlabError, without_credentials

CONNECT_SECONDS = 4.0
SILENCE_SECONDS = 30.0
RETRY_PAUSES = (0.25, 1.0)


def cache_folder() -> Path:
    return Path(os.environ.get("SENTLAB_CACHE") or pooch.os_cache("sentlab")).expanduser()


def at_hand(source: Source, folders: Sequence[Path] = ()) -> Path | None:
    """Look in `SENTLAB_MIRROR`, then `folders`, then the cache."""
    for folder in (*_mirror(), *folders, cache_folder()):
        path = folder / source.name
        try:
            if not path.exists():
                continue
            if _matches_pin(path, source):
                return path
            _tell(f"ignoring {path}: it does not match the pinned sha256 {source.sha256}")
        except OSError as error:
            _tell(f"ignoring {path}: {error.strerror or error}")
    return None


def locate(source: Source, folders: Sequence[Path] = ()) -> Path:
    """What is not at hand is downloaded into the cache."""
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
        _tell(f"ignoring SENTLAB_MIRROR: {without_credentials(name)} is not a folder")
        return []
    return [folder]


def _matches_pin(path: Path, source: Source) -> bool:
    if source.member is None:
        return bool(pooch.file_hash(str(path)) == source.sha256)
    sha256 = hashlib.sha256()
    try:
        with zipfile.ZipFile(path) as archive, archive.open(source.member) as member:
            while block := member.read(1 << 20):
                sha256.update(block)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, KeyError):
        return False
    return sha256.hexdigest() == source.sha256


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
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        downloader = pooch.HTTPDownloader(
            progressbar=_Bar(progress, path.name),
            chunk_size=1 << 16,
            timeout=(CONNECT_SECONDS, SILENCE_SECONDS),
            # Otherwise Content-Length, the bar's total, counts compressed bytes.
            headers={"Accept-Encoding": "identity"},
        )
        downloader(url, str(path), None)
    _tell(f"downloaded {path.name} from {without_credentials(url)}")


class _Bar:
    """A rich task behind the tqdm methods that pooch calls."""

    def __init__(self, progress: Progress, name: str) -> None:
        self.total = 0
        self._progress = progress
        self._task = progress.add_task(name, total=None)

    def update(self, size: int) -> None:
        self._progress.update(self._task, advance=size, total=self.total or None)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.stop_task(self._task)


def _reason(error: requests.RequestException) -> str:
    """Never the error's own text, which can quote a URL's or a proxy's credentials."""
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


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
