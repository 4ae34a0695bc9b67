"""A DataFrame as a corpus. It gets the same reading and checks as a Parquet file, and is saved as one to train on."""

import json
import logging
import os
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import PrivateAttr

from ..checking import checked
from ..corpora.corpus import POOL, TEST
from ..messages import SentlabError
from ..storage import Json, atomic_file, digest
from .column_problems import unread_texts
from .few_labels.unlabelled import UNREAD
from .files import FRAME, FRAMES, OwnFiles, title_of, with_one_spelling
from .reading import OwnCorpus, read_own
from .together.dates import UnclearDates, date_columns
from .together.spare import spare_columns, spare_places

log = logging.getLogger(__name__)

Column = str | int | None

_COLUMNS = ("text", "feature", "label", "group", "time", "tree", "pair", "target")
_REPEATABLE = ("text", "feature")
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_NOWHERE = Path(os.devnull, "memory")  # no real file can lie here


class _WithFrames(OwnFiles):
    """The user's data, some of which is in no file."""

    _tables: dict[Path, pa.Table] = PrivateAttr(default_factory=dict)

    @property
    def in_memory(self) -> Mapping[Path, pa.Table]:
        return self._tables

    def fingerprint(self) -> str:
        return ""  # nothing that is made of it is stored


@contextmanager
def in_memory(keywords: Json) -> Iterator[OwnFiles]:
    """Yield a description of the user's data that writes nothing. Of `fit`'s keywords, it takes those about that."""
    keywords = with_one_spelling(keywords)
    given = {key: value for key, value in keywords.items() if key in OwnFiles.model_fields and value is not None}
    given["path"] = keywords["data"]
    columns = {role: _listed(role, given[role]) for role in _COLUMNS if role in given}
    given |= {role: names for role, names in columns.items() if role in _REPEATABLE}
    if isinstance(given.get("target"), PathLike):
        given["target_file"] = given.pop("target")
    frames = {}
    given |= {
        key: tidy(given[key]) for key, tidy in {"classes": _classes, "unlabelled": _texts}.items() if key in given
    }
    for key, name in FRAMES.items():
        is_a_list = key == "classes" and not hasattr(given.get(key), "columns")
        if key in given and not isinstance(given[key], str | PathLike) and not is_a_list:
            frame = _checked_frame(given[key], "the data" if key == "path" else f"`{key}`")
            for role, names in columns.items():
                if any(name in list(frame.columns) for name in names):
                    given[role] = _as_option(role, [_name_of(n) if n in list(frame.columns) else n for n in names])
            given[key] = _NOWHERE / name
            frames[given[key]] = _as_text(frame, (columns.get("text") or ["text"])[0])
    try:
        files = checked(_WithFrames, given, "the keywords").under(Path.cwd())
        files._tables = frames
        yield files
    except SentlabError as error:
        _call_frames_by_title(error, _NOWHERE.parent)
        raise


def _classes(given: Any) -> Any:
    """A Series or a DataFrame may have the names as its index."""
    if not hasattr(given, "iloc") or given.index.dtype.kind in "iu":
        return given
    return given.reset_index() if hasattr(given, "columns") else dict(given.fillna("").items())


def _texts(given: Any) -> Any:
    """Return a list, an array or a Series of texts as a DataFrame."""
    import pandas as pd

    if isinstance(given, str | PathLike | Mapping) or hasattr(given, "columns") or hasattr(given, "column_names"):
        return given
    texts = pd.Series(list(given) if isinstance(given, Iterable) else [given], dtype=object)
    if strange := [text for text in texts.dropna() if not isinstance(text, str)]:
        raise SentlabError(
            f"`unlabelled` holds a value of type {type(strange[0]).__name__}; "
            "give strings, a DataFrame or a file's path"
        )
    return texts.to_frame("text")


def _listed(role: str, given: Any) -> list[Any]:
    """Return the names of the columns that a keyword gives."""
    is_several = role in _REPEATABLE and (isinstance(given, list | tuple) or hasattr(given, "get_loc"))  # or an Index
    names = list(given) if is_several else [given]
    for name in names:
        if not isinstance(name, Hashable):
            raise SentlabError(f"`{role}` is a {type(name).__name__}; give the name of a column")
    return names


def _as_option(role: str, names: list[Any]) -> Any:
    return names if role in _REPEATABLE else names[0]


@contextmanager
def as_files(keywords: Json, folder: Path) -> Iterator[OwnFiles]:
    """Yield a description of the user's data, with each DataFrame saved under `folder`, less its unused columns."""
    with in_memory(keywords) as files:
        given, unread, of_unlabelled = dict(files), list[str](), list[str]()
        frames = {key: files.in_memory[path] for key, path in files.paths.items() if path in files.in_memory}
        named = {role: _listed(role, given[role]) for role in _COLUMNS if given[role]}
        # Only reading the columns that were not named tells whether they hold groups, dates or splits.
        spare = {
            key: {*frame.column_names} - {*chain(*named.values()), "text", "label"} for key, frame in frames.items()
        }
        if any(names for key, names in spare.items() if key != "classes"):
            own = read_own(files)
            unread = _unread_columns(own)
            # A column that was given by its place moves when others go.
            by_place = (role for role in named.keys() & own.roles if any(map(str.isdecimal, named[role])))
            given |= {role: _as_option(role, own.roles[role]) for role in by_place}
            problems = list(unread_texts(own))
            if own.sampled and "unlabelled" in frames:
                of_unlabelled = own.sampled.unread_columns
                problems += [problem for problem in own.sampled.of_its_file if problem.kind in UNREAD]
            for problem in problems:  # which the saved copy will no longer show
                log.warning("%s %s", problem.what, problem.cure)
    others = {"unlabelled": of_unlabelled, "classes": []}
    given |= {key: _save(frame, others.get(key, unread), folder, FRAMES[key]) for key, frame in frames.items()}
    try:
        yield OwnFiles(**given | {"columns_not_saved": unread if "path" in frames else ()}).under(Path.cwd())
    except SentlabError as error:
        _call_frames_by_title(error, folder)
        raise


def _call_frames_by_title(error: SentlabError, folder: Path) -> None:
    saved_frame = rf"(?:(?:{re.escape(str(folder))}|/\S+)/\w+/)?(?:dev-|test-|unlabelled-|classes-)?{re.escape(FRAME)}"
    error.args = (re.sub(saved_frame, lambda found: title_of(Path(found[0])), str(error)),)


def _unread_columns(own: OwnCorpus) -> list[str]:
    """Return the columns, of any of the files, whose cells play no part."""
    read = {name for names in own.roles.values() for name in names} | {source.column for source in own.together.sources}
    try:
        _ = own.dates
    except UnclearDates:
        read |= {column.name for column in date_columns(spare_columns(own.every_file))}  # so that `fit` says so
    return list(dict.fromkeys(name for file in own.every_file for name in spare_places(file) if name not in read))


def _checked_frame(table: Any, name: str) -> Any:
    import pandas as pd

    if hasattr(table, "to_pandas"):  # Hugging Face's datasets, polars and pyarrow
        return _with_names(table.to_pandas(), getattr(table, "features", None) or {})
    if not isinstance(table, pd.DataFrame):
        raise SentlabError(
            f"{name} is of type {type(table).__name__}; give a file's path, or a DataFrame such as "
            'pandas.DataFrame({"text": texts, "label": labels})'
        )
    return table


def _with_names(frame: Any, features: Json) -> Any:
    """Put a Hugging Face dataset's names in place of its numbers. -1 marks a row whose label is withheld."""
    for column, feature in features.items():
        if names := dict(enumerate(getattr(feature, "names", ()))):
            frame[column] = frame[column].map(names)
        elif names := dict(enumerate(getattr(getattr(feature, "feature", None), "names", ()))):
            frame[column] = [of if of is None else [names.get(n, n) for n in of] for of in frame[column]]
    return frame


def _name_of(column: Any) -> str:
    """Return a column's name as text. A bare number would be taken for a position."""
    return f"column {column}" if str(column).isdecimal() else str(column)


def _as_text(frame: Any, text: Column) -> pa.Table:
    with_lists = [column for column, values in frame.items() if any(isinstance(value, _LISTS) for value in values)]
    if with_lists == [text]:
        raise SentlabError(
            f"the column {with_lists[0]!r} holds lists; give one text in each row, or a list of tags beside the words"
        )
    cells = [pa.array(_cells(column), pa.large_string()) for _, column in frame.items()]
    return pa.table(cells, list(map(_name_of, frame.columns)))


def _save(table: pa.Table, unread: Sequence[str], folder: Path, name: str) -> Path:
    import pyarrow.parquet

    titles = (name.strip() or f"column {number}" for number, name in enumerate(table.column_names, 1))
    table = table.select([place for place, title in enumerate(titles) if title not in unread])
    path = folder / digest([table.column_names, [column.to_pylist() for column in table.columns]]) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(path) as scratch:
        pyarrow.parquet.write_table(table, scratch)
    return path


def _cells(column: Any) -> list[str]:
    """Return a column as text, with what is missing empty."""
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if missing else _cell(value) for value, missing in values]


def _cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # one missing label turns pandas's 1 into 1.0
    if isinstance(value, _LISTS):
        value = json.dumps(value, ensure_ascii=False, default=_plain)
    return str(value).encode(errors="replace").decode()


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def index_of_tested_rows(own: OwnCorpus, data: Any, test: Any) -> Any:
    """Return the DataFrame's own index for the rows that are tested on, or None if they came from no DataFrame."""
    tested = test if TEST in own.shards else data
    if not hasattr(tested, "iloc"):
        return None
    return tested.index[[own.rows[row].number - 1 for row in own.corpus.rows(TEST, POOL)]]
