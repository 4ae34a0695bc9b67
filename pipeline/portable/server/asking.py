"""Read and check what a request asks for."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from reprlib import repr as briefly
from typing import Any

from werkzeug.exceptions import RequestEntityTooLarge

from ..answers import Json, Narrowing
from ..columns import InputColumn, plain_name
from ..errors import SentlabError
from ..inputs import LONGEST_TEXT, as_text, checked_words, were_cut
from ..predictor import Predictor
from ..rows import names_of, read_strictly, values_of
from .queues import Row

MOST_BYTES, MOST_TEXTS, MOST_GENERATED = 1_000_000, 1000, 1000
SAMPLING: dict[str, Any] = {"tokens": int, "temperature": float, "seed": int}
_OPTIONS = ("explain", "min_confidence", "top")
_PERHAPS = 'and perhaps "explain": true, "min_confidence": 0.8 or "top": 3'
_USAGE = f'send JSON such as {{"text": "a sentence"}} or {{"texts": ["one", "two"]}}, {_PERHAPS}'
_USAGE_TO_GENERATE = 'send JSON such as {"prompt": "Once"}, and perhaps "tokens": 30, "temperature": 0.8 or "seed": 1'


@dataclass(frozen=True)
class Question:
    rows: list[Row]
    is_one: bool
    explain: bool
    narrowing: Narrowing
    warnings: list[str]


def question_in(content: bytes, model: Predictor, defaults: Narrowing) -> Question:
    if inputs := model.inputs:
        usage = f'send a JSON object with the keys {names_of(inputs)}, or a list of such as "rows", {_PERHAPS}'
        given, is_one, body = _objects_in(_object_in(content, usage), inputs, usage)
        known = ("rows", *(column.name for column in inputs if is_one), *_OPTIONS)
    else:
        given, is_one = _texts_in(body := _object_in(content, _USAGE))
        known = ("text", "texts", *_OPTIONS, *("pair", "pairs") * model.paired)
    if len(given) > MOST_TEXTS:
        raise RequestEntityTooLarge
    if body.get("explain") not in (None, True, False):
        raise SentlabError(f'"explain" is {briefly(body["explain"])}; give true or false, without quotes')
    pairs = _second_texts(body, len(given)) if model.paired else None
    options = {name: body.get(name, default) for name, default in asdict(defaults).items()}
    rows, warnings = checked_rows(given, pairs, model)
    warnings += [_ignored(name, known) for name in body if name not in known]
    return Question(rows, is_one, bool(body.get("explain")), model.narrowing(**options), warnings[:10])


def _texts_in(body: Json) -> tuple[list[Any], bool]:
    """Return the texts, and whether one was sent alone."""
    if is_one := "text" in body:
        if isinstance(body.get("texts"), list):
            raise SentlabError(f'the body has both "text" and "texts"; {_USAGE}')
    elif not isinstance(body.get("texts"), list):
        cause = '"texts" is no list' if "texts" in body else 'the body has neither "text" nor "texts"'
        raise SentlabError(f"{cause}; {_USAGE}")
    return [body["text"]] if is_one else body["texts"], is_one


def _objects_in(body: Json, inputs: Sequence[InputColumn], usage: str) -> tuple[list[Any], bool, Json]:
    """Return the rows, whether one was sent alone, and the other fields. A column's name wins over an option's."""
    if isinstance(body.get("rows"), list):
        return body["rows"], False, body
    names = {plain_name(column.name) for column in inputs}
    others = {name: value for name, value in body.items() if plain_name(name) not in names}
    if len(others) == len(body):
        raise SentlabError(f'the body has neither a list of "rows" nor a column that this model reads; {usage}')
    return [body], True, others


def checked_rows(given: list[Any], pairs: list[Any] | None, model: Predictor) -> tuple[list[Row], list[str]]:
    """Return the rows, and a warning if any was cut. They are checked here, so that an error names its row."""
    inputs, rows = model.inputs, list[Row]()
    for number, text in enumerate(given, 1):
        text = _checked_cells(text, number, inputs) if inputs else _checked_text(text, number, model)
        rows.append((text, None if pairs is None else _checked_pair(pairs[number - 1], number, model)))
    within = [(_cut(text), _cut(pair)) for text, pair in rows]
    cut = sum(before != after for before, after in zip(rows, within, strict=True))
    return within, [were_cut(cut)] * bool(cut)


def _checked_cells(row: Any, number: int, inputs: Sequence[InputColumn]) -> Json:
    values = values_of(row, inputs, f"row {number}")
    cells = zip(inputs, values, read_strictly(values, inputs, f"row {number}"), strict=True)
    # The model reads a feature's value itself, which it could not do twice.
    return {column.name: cell if column.kind == "text" else value for column, value, cell in cells}


def _checked_text(text: Any, number: int, model: Predictor) -> Any:
    if isinstance(text, str) and len(text) > (longest := model.answerer.longest_text) and not model.cuts_texts:
        raise SentlabError(f"text {number} has {len(text):,} characters, and the limit is {longest:,}; split it up")
    return checked_words(text, number) if model.answerer.takes_words else as_text(text, number)


def _checked_pair(text: Any, number: int, model: Predictor) -> str:
    try:
        return _checked_text(text, number, model)
    except SentlabError as error:
        raise SentlabError(f"the pair of {error}") from None


def _cut(given: Any) -> Any:
    if isinstance(given, dict):
        return {name: _cut(cell) for name, cell in given.items()}
    return given[:LONGEST_TEXT] if isinstance(given, str) else given


def sampling_in(content: bytes) -> Json:
    body = _object_in(content, _USAGE_TO_GENERATE)
    if unknown := body.keys() - {"prompt", *SAMPLING}:
        raise SentlabError(f"{briefly(min(unknown))} is no field; {_USAGE_TO_GENERATE}")
    return body


def _object_in(content: bytes, usage: str) -> Json:
    try:
        body = json.loads(content)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.lower()}, at line {error.lineno}, column {error.colno}" if content else "it is empty"
        raise SentlabError(f"the body is not JSON ({cause}); {usage}") from None
    except UnicodeError:
        raise SentlabError(f"the body is not UTF-8; {usage}") from None
    except (RecursionError, ValueError):
        raise SentlabError(f"the body is nested too deeply, or has a number that is too long; {usage}") from None
    if not isinstance(body, dict):
        raise SentlabError(f"the body is no JSON object; {usage}")
    return body


def _second_texts(body: Json, count: int) -> list[Any]:
    pairs = [body["pair"]] if "text" in body and "pair" in body else body.get("pairs")
    if not isinstance(pairs, list) or len(pairs) != count:
        raise SentlabError('this model labels pairs of texts; send "pair" with "text", or as many "pairs" as "texts"')
    return pairs


def _ignored(name: str, known: tuple[str, ...]) -> str:
    nearest = get_close_matches(name[:40], known, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"the fields are {', '.join(known)}"
    return f"{briefly(name)} is no field, and was ignored; {hint}"
