"""How a corpus is had: what is known of it, its pinned sources, and its reader."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from ..corpora.corpus import Corpus, CorpusInfo
from ..portable.tasks import TaskPart
from ..portable.text.tokens import TOKENISERS

if TYPE_CHECKING:
    from ..user_files.reading import OwnCorpus


@dataclass(frozen=True)
class Source:
    """A published file, pinned by its content."""

    name: str
    urls: tuple[str, ...]
    sha256: str
    # If set, `sha256` pins this member of the zip, so that a repacked zip passes too.
    member: str | None = None


@dataclass(frozen=True)
class Recipe:
    info: CorpusInfo
    sources: tuple[Source, ...]
    reader: Callable[["Recipe", Sequence[Path]], Corpus]
    own: "OwnCorpus | None" = None

    @property
    def tokenise(self) -> Callable[[str], list[str]]:
        return TOKENISERS[self.info.tokeniser]

    @property
    def fingerprint(self) -> object:
        return self.own.fingerprint if self.own else [source.sha256 for source in self.sources]

    def read(self, files: Sequence[Path]) -> Corpus:
        """Read the corpus. `files` are the local copies of `sources`, in order."""
        return self.reader(self, files)


class Corpora(TaskPart):
    """The corpora that come with a task."""

    file = "corpora"
    lacking = "comes with no corpus, since its task has no `Corpora`"
    recipes: ClassVar[Sequence[Recipe]]  # each with this task as its `form`
    synthetic_name: ClassVar[str]  # of a small one that needs no download
