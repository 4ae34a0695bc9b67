"""Where prepared data lies."""

from dataclasses import dataclass
from pathlib import Path

from ...catalog.recipes import recipe_for
from ...identity.code_hash import code_hash
from ...storage import digest
from ...vectors.sources import VectorSource
from .parsers import parser_id
from .reading_code import reading_code_hash


@dataclass(frozen=True)
class DataFolders:
    """The folders of DVC's outputs, which DVC keeps fresh."""

    root: Path

    def corpus(self, name: str) -> Path:
        return self.root / "corpora" / name

    def vocabulary(self, corpus: str) -> Path:
        return self._embedded(corpus) / "vocabulary.arrow"

    def vectors(self, corpus: str, source: VectorSource) -> Path:
        return self._embedded(corpus) / source.slug

    def trees(self, corpus: str, kind: str) -> Path:
        return self.root / "trees" / corpus / kind

    def _embedded(self, corpus: str) -> Path:
        return self.root / "vectors" / corpus


class CachedFolders(DataFolders):
    """`tune`'s copies. Each name holds a hash of what it was made from, so one that is intact is fresh."""

    def corpus(self, name: str) -> Path:
        recipe = recipe_for(name)
        made_from = [recipe.fingerprint, reading_code_hash(recipe)]
        return super().corpus(f"{name}-{digest(made_from)}")

    def trees(self, corpus: str, kind: str) -> Path:
        return super().trees(self.corpus(corpus).name, f"{kind}-{parser_id(corpus)}")

    def vectors(self, corpus: str, source: VectorSource) -> Path:
        return self._embedded(corpus) / f"{source.slug}-{source.fingerprint()}"

    def _embedded(self, corpus: str) -> Path:
        return super()._embedded(f"{self.corpus(corpus).name}-{code_hash('sentlab.pipeline.vectors.embed')}")
