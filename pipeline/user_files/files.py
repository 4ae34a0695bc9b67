"""Where a user's own corpus is, and how to read it: an entry of `corpora` in params.yaml, or `fit`'s flags."""

import csv
import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ..messages import SentlabError, option
from ..storage import digest, file_sha256
from .formats.text_files import COMPRESSED, suffix_of

if TYPE_CHECKING:
    import pyarrow as pa

_STEMS = {"train": ("train",), "dev": ("dev", "valid", "validation", "val"), "test": ("test",)}
_SHARD = re.compile(r"-\d{5}-of-(\d{5})(?:-[0-9a-f]+)?")
CONLL = (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes")
_TABLES = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".arrow", ".feather", ".xlsx")
_DATA = (*_TABLES, ".txt", ".spacy", *CONLL)
# The file that a DataFrame is saved as, by the field that it is given for.
FRAME = "DataFrame.parquet"
FRAMES = {"path": FRAME} | {key: f"{key}-{FRAME}" for key in ("dev", "test", "unlabelled", "classes")}
_PATHS = (*FRAMES, "target_file")

Classes = Path | tuple[str, ...] | dict[str, str]  # a file, the names, or each name's description


def title_of(path: Path) -> str:
    """Return what messages call a file."""
    if path.name in FRAMES.values():
        return f"the {path.stem.replace('-', ' ')}"
    return path.name


def require_file(path: Path) -> None:
    if not path.is_file():
        raise SentlabError(f"there is no file at {path.absolute()}; correct the path")


def target_as_file(path: Path, text: str | None, target: str | None) -> Path | None:
    """Return the file that `--target` names, or None if it names a column, as it does if `path` is a table."""
    if not target or text or suffix_of(path) in _TABLES:
        return None
    file = Path(target).expanduser()
    return file if file.suffix or (file.is_file() and not path.is_dir()) else None


def with_one_spelling(keywords: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords with `unlabelled` for `unlabeled`."""
    others = {key: value for key, value in keywords.items() if key != "unlabeled"}
    if keywords.get("unlabeled") is None:
        return others
    if keywords.get("unlabelled") is not None:
        raise SentlabError("`unlabelled` and `unlabeled` are one option; give it once")
    return others | {"unlabelled": keywords["unlabeled"]}


class OwnFiles(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    path: Path  # a file, or a folder of files named train, dev and test
    dev: Path | None = None
    test: Path | None = None
    text: str | tuple[str, ...] | None = None  # one column, or several that are read together
    label: str | None = None
    group: str | None = None  # a column, or "none"; by default one that looks like an author or a document
    time: str | None = None  # the column of dates, or "none"; by default one that looks like it
    encoding: str | None = None
    tree: str | None = None
    header: bool | None = None  # whether a table's first row names its columns; by default its cells decide
    folds: int = Field(5, ge=2, le=20)
    tokenised: bool = False
    merge_labels: bool = True
    keep_na: bool = False  # read labels such as NA as classes
    columns_not_saved: tuple[str, ...] = Field((), exclude_if=lambda names: not names)  # of a DataFrame
    # Releases up to 0.2.0 knew no near-copies and guessed at no spare column. Their results are read that way again.
    as_stored_by_0_2: bool = Field(False, exclude_if=lambda old: not old)
    # With a test file and no dev file, let the seeds take each of `folds` parts of the training rows as dev.
    dev_in_turn: bool = False
    # With no test file, test on one of `folds` parts of the rows, and not on each in turn.
    one_split: bool = Field(False, exclude_if=lambda one: not one)
    # In place of folds and dev parts, leave each group out in turn. Only models that can do so at once may be trained.
    leave_one_out: bool = Field(False, exclude_if=lambda each: not each)
    # These are left out of dumps unless they are set, so that fingerprints from before them still hold.
    # Its name is checked when the files are read, since a plugin that adds it may not be loaded yet.
    task: str | None = Field(None, exclude_if=lambda task: task is None)
    order: tuple[str, ...] = Field((), exclude_if=lambda order: not order)  # of the classes, from the lowest
    other: str | None = Field(None, exclude_if=lambda other: other is None)  # the label that means "none of these"
    feature: tuple[str, ...] = Field((), exclude_if=lambda names: not names)  # of categories, numbers or dates
    pair: str | None = Field(None, exclude_if=lambda pair: pair is None)  # the column of second texts
    # For sequence-to-sequence: the column of what is to be written, or a file with a line for each of `path`'s.
    target: str | None = Field(None, exclude_if=lambda target: target is None)
    target_file: Path | None = Field(None, exclude_if=lambda file: file is None)
    classes: Classes | None = Field(None, exclude_if=lambda classes: classes is None)
    unlabelled: Path | None = Field(None, exclude_if=lambda file: file is None)
    # Leave out the training file's rows that have no label, as the studies of earlier releases did.
    labelled_only: bool = Field(False, exclude_if=lambda only: not only)

    @field_validator("classes", mode="before")
    @classmethod
    def _list_the_classes(cls, given: Any) -> Any:
        if given is None or isinstance(given, str | PathLike):
            return None if given is None else Path(given)
        # A set has no order, by which names are given to numbers.
        if not isinstance(given, Iterable) or isinstance(given, set | frozenset | bytes):
            raise ValueError("give a file's path, a list of names, or each name with its description")
        items = list(given.items() if isinstance(given, Mapping) else zip(given))
        if any(isinstance(part, Iterable) and not isinstance(part, str) for item in items for part in item):
            raise ValueError("give each name, and each description, as one text")
        cells = [["" if part is None or part != part else str(part) for part in item] for item in items]
        return {row[0]: row[1] for row in cells} if isinstance(given, Mapping) else tuple(row[0] for row in cells)

    @model_validator(mode="before")
    @classmethod
    def _take_either_spelling(cls, given: Any) -> Any:
        return with_one_spelling(given) if isinstance(given, dict) else given

    @field_validator("text", mode="before")
    @classmethod
    def _unlist_one_text(cls, given: Any) -> Any:
        """One column has one fingerprint, however it is given."""
        return next(iter(given), None) if isinstance(given, list | tuple) and len(given) < 2 else given

    @field_validator("feature", mode="before")
    @classmethod
    def _list_the_features(cls, given: Any) -> Any:
        return [] if given is None else [given] if isinstance(given, str | int) else given

    @field_validator("order", mode="before")
    @classmethod
    def _list_the_order(cls, given: Any) -> Any:
        """Take names between commas, quoted as in a CSV file, or any sequence, such as a column's categories."""
        if isinstance(given, str):
            return [name.strip() for row in csv.reader(given.splitlines(), skipinitialspace=True) for name in row]
        is_ordered = isinstance(given, Iterable) and not isinstance(given, set | frozenset)
        if given is not None and not is_ordered:
            raise ValueError("give a list of the classes, from the lowest")
        return [] if given is None else list(map(str, given))

    @model_validator(mode="before")
    @classmethod
    def _tell_a_file_from_a_column(cls, given: Any) -> Any:
        path, target = (given.get(key) if isinstance(given, dict) else None for key in ("path", "target"))
        if not (isinstance(path, str | Path) and isinstance(target, str)):
            return given
        file = target_as_file(Path(path), given.get("text"), target)
        return given | {"target": None, "target_file": file} if file else given

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.text,) if isinstance(self.text, str) else self.text or ()

    def targets_of(self, path: Path) -> Path | None:
        """Return a file's parallel file, if there are such files: dev.de has dev.en, as train.de has train.en."""
        if self.target_file is None or path == self.path:
            return self.target_file
        if self.target_file.name == self.path.name:
            return self.target_file.with_name(path.name)
        ours, theirs, others = (re.split(r"([._-])", file.name) for file in (self.path, self.target_file, path))
        swaps = [(old, new) for old, new in zip(ours, theirs, strict=False) if old != new]
        if len(ours) != len(theirs) or len(swaps) != 1 or swaps[0][0] not in others:
            raise SentlabError(
                f"which file has the targets of {path}? "
                "Name the files alike, as train.de, train.en, dev.de and dev.en are"
            )
        others[len(others) - 1 - others[::-1].index(swaps[0][0])] = swaps[0][1]
        return (self.target_file if path.parent == self.path.parent else path).with_name("".join(others))

    @property
    def in_memory(self) -> Mapping[Path, "pa.Table"]:
        """The tables that stand in for some of the files."""
        return {}

    @property
    def name(self) -> str:
        return re.sub(r"[^\w.-]+", "-", self.path.absolute().name).strip(".-")[:60] or "corpus"

    @property
    def paths(self) -> dict[str, Path]:
        """Every path that was given, by its field."""
        return {key: path for key in _PATHS if isinstance(path := getattr(self, key), Path)}

    @property
    def beside(self) -> dict[str, Path]:
        """The files that are read beside the splits, by their field."""
        return {key: path for key, path in self.paths.items() if key in ("classes", "unlabelled")}

    def every_file(self) -> list[Path]:
        return [*(file for files in self.shards().values() for file in files), *self.beside.values()]

    def shards(self) -> dict[str, list[Path]]:
        """Return the files of each split. Only a folder may have several for one."""
        found = _in_folder(self.path) if self.path.is_dir() else {"train": [self.path]}
        found |= {split: [file] for split, file in (("dev", self.dev), ("test", self.test)) if file}
        if self.target_file and self.path.is_dir():
            raise SentlabError(
                f"{self.path} is a folder; with a file as {option('target')}, name the file of sources, "
                f"and any {option('dev')} and {option('test')}"
            )
        every = [file for files in found.values() for file in files]
        for file in (*every, *filter(None, map(self.targets_of, every)), *self.beside.values()):
            if file not in self.in_memory:
                require_file(file)
        return {split: found[split] for split in _STEMS if split in found}

    def passed_over(self) -> list[Path]:
        """Return the files in a folder that are named like a split, but are not read."""
        read = self.every_file()
        stems = (*(stem for stems in _STEMS.values() for stem in stems), "eval")
        beside = sorted(read[0].parent.iterdir()) if self.path.is_dir() else []
        return [path for path in beside if _mentions(path, stems) and path not in read]

    def under(self, folder: Path) -> Self:
        """Return a copy whose paths start from `folder`, so that they hold wherever the command runs."""
        return self.model_copy(update={key: folder / path.expanduser() for key, path in self.paths.items()})

    def movable_with(self, folder: Path) -> "OwnFiles":
        """Return a copy whose paths are relative to `folder` where they lie inside it. `under` undoes that."""
        inside = {key: path.relative_to(folder) for key, path in self.paths.items() if path.is_relative_to(folder)}
        return self.model_copy(update=inside)

    def fingerprint(self) -> str:
        files = {split: [[f.suffixes, file_sha256(f)] for f in files] for split, files in self.shards().items()}
        if self.target_file:
            twins = (self.targets_of(paths[0]) for paths in self.shards().values())
            files["targets"] = [[file_sha256(twin)] for twin in twins if twin]
        files |= {key: [[file.suffixes, file_sha256(file)]] for key, file in self.beside.items()}
        return digest([files, self.model_dump(exclude={*self.paths, "dev", "test"})])


def _in_folder(folder: Path) -> dict[str, list[Path]]:
    """Find the splits by their files' names, or their folders'. The Hugging Face Hub often keeps them under data/."""
    if (folder / "state.json").is_file() and any(folder.glob("*.arrow")):  # one split, from `save_to_disk`
        return {"train": _whole([folder], folder)}
    for place in filter(Path.is_dir, (folder, folder / "data")):
        entries = [path for path in sorted(place.iterdir()) if path.suffix != ".dvc" and not path.name.startswith(".")]
        entries = [path for path in entries if not (path.suffix in COMPRESSED and path.with_suffix("") in entries)]
        for is_named in (_is_exactly, _mentions):
            found = {split: [path for path in entries if is_named(path, stems)] for split, stems in _STEMS.items()}
            if found["train"]:
                return {split: _whole(paths, place) for split, paths in found.items() if paths}
    raise SentlabError(f"{folder} is a folder with no train.csv or the like; name a file instead")


def _is_exactly(path: Path, stems: tuple[str, ...]) -> bool:
    name = Path(path.stem).stem if path.suffix.lower() in COMPRESSED else path.stem
    return _SHARD.sub("", name).lower() in stems


def _mentions(path: Path, stems: tuple[str, ...]) -> bool:
    words = {word.removesuffix("ing") for word in re.split(r"[\W_\d]+", path.name.lower())}
    return suffix_of(path) in _DATA and not words.isdisjoint(stems)


def _whole(paths: list[Path], folder: Path) -> list[Path]:
    """Return the files of one split, once none is known to be missing or to be a second copy."""
    paths = [path for path in paths if suffix_of(path) in _DATA] or paths  # not train.py beside train.csv
    if len(paths) == 1 and paths[0].is_dir():
        inside = [path for path in sorted(paths[0].iterdir()) if suffix_of(path) in _DATA and path.name[0] != "."]
        # Beside its Arrow files, Hugging Face keeps JSON files about them.
        paths = [path for path in inside if path.suffix == ".arrow" and not path.match("cache-*")] or inside or paths
        if all(path.stem.isdecimal() for path in paths) and len({path.suffix for path in paths}) == 1:
            return paths
    shards = [_SHARD.search(path.name) for path in paths]
    if len(paths) > 1 and (not all(shards) or len({_SHARD.sub("", path.name) for path in paths}) > 1):
        raise SentlabError(f"{folder} has both {paths[0].name} and {paths[-1].name}; keep one, or name a file")
    for shard in filter(None, shards):
        if int(shard[1]) != len(paths):
            raise SentlabError(
                f"{shard.string} is one of {int(shard[1])}, and {folder} has {len(paths)}; fetch them again"
            )
    return paths
