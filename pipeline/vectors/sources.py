"""Where word vectors come from: a published set, a spaCy model, gensim, or the user's file."""

import re
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from ..catalog.recipe import Source
from ..messages import SentlabError, unknown
from ..storage import digest
from .spacy_model import find_vocab

CORPUS, TEXT, SPACY = "corpus", "text:", "spacy:"
TRAINING_SETTINGS = ("dim", "window", "epochs", "min_count")


class PublishedVectors(NamedTuple):
    download: Source
    member: str | None = None


_WORD2VEC_44K = Source(
    "word2vec_sample.zip",
    ("https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/models/word2vec_sample.zip",),
    "4403cec2c88240cfc6365b04809a242b5023bae314fbc4ed8784adddd4990a94",
    member="word2vec_sample/pruned.word2vec.txt",
)
_WORD2VEC = Source(
    "word2vec-google-news-300.gz",
    (
        "https://github.com/piskvorky/gensim-data/releases/download/word2vec-google-news-300/word2vec-google-news-300.gz",
    ),
    "cdd97c3b73abcd8e1437ad3837b8faf98fc21258f61f031721fe3e2096ed89d9",
)
_GLOVE_840B = Source(
    "glove.840B.300d.zip",
    ("https://nlp.stanford.edu/data/glove.840B.300d.zip",),
    "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
)
_GLOVE_6B = Source(
    "glove.6B.zip",
    ("https://nlp.stanford.edu/data/glove.6B.zip",),
    "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
)
PUBLISHED = {
    "word2vec-44k": PublishedVectors(_WORD2VEC_44K, _WORD2VEC_44K.member),
    "word2vec": PublishedVectors(_WORD2VEC),
    "glove-840b": PublishedVectors(_GLOVE_840B, "glove.840B.300d.txt"),
    **{f"glove-6b-{dim}d": PublishedVectors(_GLOVE_6B, f"glove.6B.{dim}d.txt") for dim in (50, 100, 200, 300)},
}


class VectorSource(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str = Field(min_length=1)
    dim: PositiveInt = 300
    window: PositiveInt = 5
    epochs: PositiveInt = 20
    min_count: PositiveInt = 2

    @model_validator(mode="before")
    @classmethod
    def _accept_a_string(cls, value: Any) -> Any:
        return {"source": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _refuse_unused_settings(self) -> Self:
        given = [name for name in TRAINING_SETTINGS if name in self.model_fields_set]
        if given and not self.is_trained:
            raise ValueError(
                f"{self.source!r} is already trained, so remove {', '.join(given)}; "
                "only 'corpus' and 'text:FILE' take training settings"
            )
        return self

    @model_serializer(mode="wrap")
    def _omit_unused_settings(self, dump: SerializerFunctionWrapHandler) -> Any:
        # So that what is dumped validates again.
        return dump(self) if self.is_trained else {"source": self.source}

    @property
    def is_trained(self) -> bool:
        """Whether sentlab trains these vectors itself."""
        return self.source == CORPUS or self.source.startswith(TEXT)

    @property
    def spacy_model(self) -> str | None:
        return self.source.removeprefix(SPACY) if self.source.startswith(SPACY) else None

    @property
    def download(self) -> Source | None:
        return PUBLISHED[self.source].download if self.source in PUBLISHED else None

    @property
    def file(self) -> Path | None:
        """The user's file of vectors, or of text to train on."""
        if self.source in PUBLISHED or self.source == CORPUS or self.source.startswith(SPACY):
            return None
        return Path(self.source.removeprefix(TEXT)).expanduser()

    @property
    def slug(self) -> str:
        """A folder name for these vectors.

        Its hash separates what the readable part cannot: folders, case and settings.
        """
        if self.source in PUBLISHED or self == VectorSource(source=CORPUS):
            return self.source
        kind = next((prefix for prefix in (TEXT, SPACY) if self.source.startswith(prefix)), "")
        name = kind + Path(self.source.removeprefix(kind)).name
        readable = "-".join(re.findall(r"[a-z0-9_]+", name.lower()))[:48] or "file"
        return f"{readable}-{digest(self.model_dump())[:8]}"

    def check(self) -> None:
        """Raise now if the source cannot be had, without reading or downloading it."""
        if "://" in self.source:
            raise SentlabError("vectors cannot be read from a URL; download the file and give its path")
        if self.spacy_model is not None:
            find_vocab(self.spacy_model)
        if self.file is None or self.file.is_file():
            return
        if re.fullmatch(r"[\w:-]+", self.source) and not self.source.startswith(TEXT):
            raise unknown("vectors", self.source, [*PUBLISHED, CORPUS, "spacy:NAME", "text:FILE"])
        raise SentlabError(f"vectors {self.source!r}: there is no file at {self.file.absolute()}; correct the path")

    def fingerprint(self) -> str:
        """Return a hash that changes whenever the same corpus could get other vectors."""
        self.check()
        parts: list[Any] = [self.model_dump()]
        if self.download is not None:
            parts.append(self.download.sha256)
        if self.is_trained:
            parts.append(version("gensim"))
        if self.file is not None:
            parts.append(_size_and_time(self.file))
        if self.spacy_model is not None:
            # A folder that is saved again usually keeps its version.
            vocab = find_vocab(self.spacy_model)
            parts += [vocab.version, *map(_size_and_time, sorted(vocab.folder.iterdir()))]
        return digest(parts)


def _size_and_time(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
