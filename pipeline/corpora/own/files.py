"""Where a user's own corpus is, and how to read it: an entry of `corpora` in params.yaml, or `fit`'s flags."""

import re
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.storage import digest, file_sha256

_STEMS = {"train": ("train",), "dev": ("dev", "valid", "validation", "val"), "test": ("test",)}
# The file that a DataFrame is saved as, with `dev-` or `test-` before it for those splits.
FRAME = "DataFrame.parquet"


def title_of(path: Path) -> str:
    """Return what messages call a file."""
    if path.name in (FRAME, f"dev-{FRAME}", f"test-{FRAME}"):
        return f"the {path.stem.replace('-', ' ')}"
    return path.name


class OwnFiles(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    path: Path  # a file, or a folder of files named train, dev and test
    dev: Path | None = None
    test: Path | None = None
    text: str | None = None
    label: str | None = None
    group: str | None = None
    tree: str | None = None
    folds: int = Field(5, ge=2, le=20)
    tokenised: bool = False
    merge_labels: bool = False
    # With a test file and no dev file, let the seeds take each of `folds` parts of the training rows as dev.
    dev_in_turn: bool = False

    @property
    def name(self) -> str:
        return re.sub(r"[^\w.-]+", "-", self.path.absolute().name).strip(".-")[:60] or "corpus"

    def by_split(self) -> dict[str, Path]:
        found = {"train": self.path}
        if self.path.is_dir():
            found = {split: file for split in _STEMS if (file := self._in_folder(split))}
            if "train" not in found:
                raise SentlabError(f"{self.path} is a folder with no train.csv or the like; name a file instead")
        found |= {split: file for split, file in (("dev", self.dev), ("test", self.test)) if file}
        for file in found.values():
            if not file.is_file():
                raise SentlabError(f"there is no file at {file.absolute()}; correct the path")
        return {split: found[split] for split in _STEMS if split in found}

    def _in_folder(self, split: str) -> Path | None:
        files = [f for f in sorted(self.path.iterdir()) if f.stem.lower() in _STEMS[split] and f.suffix != ".dvc"]
        if len(files) > 1:
            raise SentlabError(f"{self.path} has both {files[0].name} and {files[1].name}; keep one")
        return files[0] if files else None

    def under(self, folder: Path) -> "OwnFiles":
        """Return a copy whose paths start from `folder`, so that they hold wherever the command runs."""
        paths = {key: getattr(self, key) for key in ("path", "dev", "test")}
        return self.model_copy(update={key: folder / path.expanduser() for key, path in paths.items() if path})

    def movable_with(self, folder: Path) -> "OwnFiles":
        """Return a copy whose paths are relative to `folder` where they lie inside it. `under` undoes that."""
        paths = {key: path for key in ("path", "dev", "test") if (path := getattr(self, key))}
        inside = {key: path.relative_to(folder) for key, path in paths.items() if path.is_relative_to(folder)}
        return self.model_copy(update=inside)

    def fingerprint(self) -> str:
        files = {split: [file.suffix, file_sha256(file)] for split, file in self.by_split().items()}
        return digest([files, self.model_dump(exclude={"path", "dev", "test"})])
