"""The cache of encoded texts: a folder for each encoder's content, in which no text is encoded twice."""

import logging
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..gpus import has_gpu
from ..messages import counted
from ..progress import report_end, report_progress
from ..seals import discard, is_intact, must_be_made, sealed_file
from ..storage import digest
from .encoded import EncodedTexts, keys_of
from .frozen import RECIPE
from .opening import open_encoder
from .sources import EncoderFiles

log = logging.getLogger(__name__)

# Each such part is stored as soon as it is done, so that a run that is killed loses little.
_CHARACTERS_AT_ONCE = 100_000


def encoded_texts(texts: Iterable[str], encoder: EncoderFiles, cache: Path, may_use_gpu: bool) -> EncodedTexts:
    """Return the vectors of these texts, encoding those that the cache lacks."""
    folder = cache / digest([encoder.id, encoder.prompt, RECIPE])
    distinct = np.array(sorted(set(texts), key=lambda text: (len(text), text)), object)
    keys = keys_of(distinct)
    parts = list(_stored(folder, keys))
    missing = distinct[~np.isin(keys, np.concatenate([keys[:0], *(part.keys for part in parts)]))]
    if len(missing):
        log.info("encoding %s", counted(len(missing), "text"))
        parts += _encode(missing, encoder, folder, may_use_gpu)
    return EncodedTexts.joined(parts)


def borrow(texts: Iterable[str], lender: Path, cache: Path) -> None:
    """Copy from another cache what it has of these texts, and nothing of any other text. It is left as it is."""
    if lender.resolve() == cache.resolve():
        return
    keys = keys_of(set(texts))
    for path in (path for path in lender.glob("*/*.arrow") if is_intact(path)):
        # An earlier release's files have fewer columns, and no encoder of today's would look for them.
        with suppress(KeyError):
            if len((found := EncodedTexts.load(path).only(keys)).keys):
                with sealed_file(cache / path.relative_to(lender)) as scratch:
                    found.save(scratch)


def _stored(folder: Path, keys: np.ndarray) -> Iterator[EncodedTexts]:
    for path in sorted(folder.glob("*.arrow")):
        if must_be_made(path):
            discard(path)
        else:
            yield EncodedTexts.load(path).only(keys)


def _encode(texts: np.ndarray, encoder: EncoderFiles, folder: Path, may_use_gpu: bool) -> Iterator[EncodedTexts]:
    opened = open_encoder(encoder.folder, encoder.prompt, "cuda" if may_use_gpu and has_gpu() else "cpu")
    characters, done = np.cumsum([len(text) for text in texts]), 0
    try:
        for part in np.split(texts, np.flatnonzero(np.diff(characters // _CHARACTERS_AT_ONCE)) + 1):
            read = int(characters[done - 1]) if done else 0  # the texts get longer, so their count would mislead
            report_progress("encoding", "encoding", read, int(characters[-1]), f"{done:,} of {len(texts):,} texts")
            found = EncodedTexts.of(keys_of(part), opened.encode(part.tolist()), opened.parameters)
            with sealed_file(folder / f"{uuid.uuid4().hex}.arrow") as scratch:
                found.save(scratch)
            done += len(part)
            yield found
    finally:
        report_end("encoding")
