"""Read the vectors of a spaCy model without loading its pipeline."""

import json
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..messages import SentlabError


class SpacyVocab(NamedTuple):
    folder: Path
    version: str


def find_vocab(model: str) -> SpacyVocab:
    """Find the vocabulary folder and the version of `model`, an installed spaCy package or a folder.

    Neither the model nor spaCy, which takes seconds, is imported.
    """
    if find_spec("spacy") is None:
        raise SentlabError(f"vectors 'spacy:{model}' need spaCy; install it with `pip install 'spacy>=3.8,<4'`")
    package = find_spec(model) if model.isidentifier() else None
    root = Path(package.origin).parent if package and package.origin else Path(model).expanduser()
    # A package keeps its model one folder down, under NAME-VERSION.
    for folder in (root / "vocab", *sorted(root.glob(f"{root.name}-*/vocab"))):
        meta_file = folder.with_name("meta.json")
        if folder.is_dir() and meta_file.is_file():
            meta = json.loads(meta_file.read_bytes())
            if not meta.get("vectors", {}).get("width"):
                raise SentlabError(f"the spaCy model {model!r} has no word vectors; use an _md or _lg model")
            return SpacyVocab(folder, meta["version"])
    download = f"python -m spacy download {model if model.isidentifier() else 'NAME'}"
    raise SentlabError(f"no spaCy model {model!r}; run `{download}`, or name a folder that `nlp.to_disk` wrote")


def read_spacy(model: str, wanted: Iterable[str]) -> dict[str, np.ndarray]:
    folder = find_vocab(model).folder

    import srsly
    from spacy.strings import StringStore
    from spacy.vectors import Vectors

    strings = StringStore()
    try:
        # Mapped, where `Vocab.from_disk` would load the whole table: 411 MB for en_core_web_lg.
        table = np.load(folder / "vectors", mmap_mode="r")
        vectors = Vectors(strings=strings, data=table, **srsly.read_json(folder / "vectors.cfg"))
        vectors.key2row = srsly.read_msgpack(folder / "key2row")
    except (OSError, ValueError, EOFError) as error:
        raise SentlabError(f"cannot read the spaCy model {model!r}: {error}; install or save it again") from error
    return {word: np.array(vectors[key], np.float32) for word in wanted if (key := strings.add(word)) in vectors}
