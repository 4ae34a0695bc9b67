"""The rows that are worth labelling next."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from sentlab.api import calls
from sentlab.api.calls import AnyPath
from sentlab.pipeline.checking import checked
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.portable.inputs import is_table
from sentlab.pipeline.saved_models.classifier import Classifier, load
from sentlab.pipeline.storage import Json
from sentlab.pipeline.suggesting.rounds import Asked, Round, suggest_round
from sentlab.pipeline.suggesting.telling import what_was_chosen
from sentlab.pipeline.suggesting.texts import TEXT_ROLE, TextFile
from sentlab.pipeline.user_files.formats.suggested import LINE
from sentlab.pipeline.user_files.frames import Column, in_memory
from sentlab.pipeline.workspace import Workspace

log = logging.getLogger(__name__)

_OF_EVERY_FILE = ("text", "pair", "label", "keep_na")
_OF_THE_FIRST = ("data", "header", "encoding")


def suggest(
    data: Any,
    *,
    rows: int,
    model: Classifier | AnyPath | None = None,
    out: AnyPath | None = None,
    labelled: Any = None,
    random_share: float | None = None,
    seed: int = 0,
    encoder: AnyPath | None = None,
    text: Column | Sequence[Column] = None,
    pair: Column = None,
    label: Column = None,
    header: bool | None = None,
    encoding: str | None = None,
    keep_na: bool = False,
    trust_plugin: bool = False,
) -> Any:
    """Return a DataFrame of the rows that are worth labelling next, in a random order.

    It has their `line`, how each was `chosen`, their own columns, and an empty one for the label. The rows of a
    DataFrame keep their index, and their `line` counts from 1.

    Args:
        data: A file, a DataFrame, or a list of texts. Rows that have a label are never suggested.
        rows: How many to suggest, up to 2,000.
        model: A `Classifier`, or a saved model's folder. Rows that it is unsure of count for more.
        out: A new file to write them to: .csv, .tsv, .xlsx, .jsonl or .json.
        labelled: A file or DataFrame of rows that are labelled already, or a list of such. They are not suggested
            again, and `out` gets them below the new ones.
        random_share: The share of the rows to draw at random, for a fair score. Default: a quarter, and at least 10.
        seed: Another gives other rows. Keep it from round to round, so that no text is encoded twice.
        encoder: A sentence encoder's name on the Hugging Face Hub, its folder, or "none" for tf-idf. Default: one
            that suits the texts.
        text: The column of texts, or several. Default: the model's, or found by its name or its cells.
        pair: The column of second texts, if a label is about two.
        label: The column of labels, which may be a new one. Default: the model's, or found by its name.
        header: Whether a file's first row names its columns. Default: judged by its cells.
        encoding: A text file's encoding, such as "cp1251". Default: judged by its bytes.
        keep_na: Read labels such as NA and null as classes, not as missing.
        trust_plugin: Run the code that a plugin's saved model holds.
    """
    keywords = dict(locals())
    with calls.python_call():
        data = _as_table(data)
        found = round_of(keywords | {"data": data})
        for sentence in what_was_chosen(found):
            log.info("%s", sentence)
        return _as_frame(found, data)


def round_of(keywords: Json) -> Round:
    """Choose the rows that `suggest`'s keywords ask for, and write them if there is an `out`."""
    model, out, labelled = keywords["model"], keywords["out"], keywords["labelled"]
    numbers = {name: keywords[name] for name in ("rows", "random_share", "seed")}
    asked = checked(Asked, numbers | {"encoder": next(iter(calls.as_list(keywords["encoder"])), None)}, "the keywords")
    if isinstance(model, str | PathLike):
        model = load(model, keywords["trust_plugin"])
    elif not isinstance(model, Classifier | None):
        raise SentlabError(f"`model` is a {type(model).__name__}; give a saved model's folder, or a result's `.model`")
    others = [] if labelled is None else labelled if isinstance(labelled, list | tuple) else [labelled]
    workspace = Workspace.find()
    if out is None or not workspace.exists:
        workspace = calls.place_to_work(None)[0]
    with ExitStack() as stack:

        def opened(given: Json) -> TextFile:
            return TextFile(stack.enter_context(in_memory(given)), model)

        shared = {name: keywords[name] for name in _OF_EVERY_FILE}
        file = opened(shared | {name: keywords[name] for name in _OF_THE_FIRST})
        is_first = [isinstance(of, str | PathLike) and Path(of).expanduser().absolute() == file.path for of in others]
        earlier = [
            file if same else opened(_named_as(file, shared, of)) for of, same in zip(others, is_first, strict=True)
        ]
        return suggest_round(file, earlier, asked, workspace, None if out is None else Path(fspath(out)).expanduser())


def _named_as(file: TextFile, shared: Json, data: Any) -> Json:
    """Return how to read an earlier round, whose columns have the file's names but not its places."""

    def name(given: Any) -> Any:
        if isinstance(given, list | tuple):
            return list(map(name, given))
        is_a_place = isinstance(given, str) and given.isdecimal() and 1 <= int(given) <= len(file.names)
        return file.names[int(given) - 1] if is_a_place else given

    return {role: name(given) for role, given in shared.items()} | {"data": data}


def _as_table(data: Any) -> Any:
    import pandas as pd

    if isinstance(data, list | tuple | pd.Series | pd.Index) or getattr(data, "ndim", 0) == 1:
        return pd.DataFrame(data) if any(map(is_table, data[:1])) else pd.DataFrame({TEXT_ROLE: data})
    return data


def _as_frame(found: Round, data: Any) -> Any:
    import pandas as pd

    sheet = found.sheet
    frame = pd.DataFrame(found.new, columns=sheet.names).astype({LINE: int})
    if isinstance(data, pd.DataFrame):  # whose cells were read as text
        own = data.iloc[frame[LINE] - 1]
        frame.index = own.index
        for column, place in enumerate(sheet.places_of(range(data.shape[1]))):
            frame.isetitem(place, own.iloc[:, column].array)
    for place in sheet.labels:
        frame.isetitem(place, pd.Series([None] * len(frame), frame.index, object))
    return frame
