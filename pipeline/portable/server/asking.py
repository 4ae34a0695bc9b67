"""Read and check what a request asks for."""

import json
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from reprlib import repr as briefly
from typing import Any

from werkzeug.exceptions import RequestEntityTooLarge

from ..answers import Answerer, Json, Narrowing
from ..errors import SentlabError
from ..inputs import as_checked_text, checked_words
from ..predictor import Predictor
from .queues import Row

MOST_BYTES, MOST_TEXTS, MOST_GENERATED = 1_000_000, 1000, 1000
SAMPLING: dict[str, Any] = {"tokens": int, "temperature": float, "seed": int}
_FIELDS = ("text", "texts", "explain", "min_confidence", "top")
_USAGE = (
    'send JSON such as {"text": "a sentence"} or {"texts": ["one", "two"]}, '
    'and perhaps "explain": true, "min_confidence": 0.8 or "top": 3'
)
_USAGE_TO_GENERATE = 'send JSON such as {"prompt": "Once"}, and perhaps "tokens": 30, "temperature": 0.8 or "seed": 1'


@dataclass(frozen=True)
class Question:
    rows: list[Row]
    is_one: bool
    explain: bool
    narrowing: Narrowing
    warnings: list[str]


def question_in(content: bytes, model: Predictor, defaults: Narrowing) -> Question:
    body = _object_in(content, _USAGE)
    if is_one := "text" in body:
        if isinstance(body.get("texts"), list):
            raise SentlabError(f'the body has both "text" and "texts"; {_USAGE}')
    elif not isinstance(body.get("texts"), list):
        cause = '"texts" is no list' if "texts" in body else 'the body has neither "text" nor "texts"'
        raise SentlabError(f"{cause}; {_USAGE}")
    texts = [body["text"]] if is_one else body["texts"]
    if len(texts) > MOST_TEXTS:
        raise RequestEntityTooLarge
    if body.get("explain") not in (None, True, False):
        raise SentlabError(f'"explain" is {briefly(body["explain"])}; give true or false, without quotes')
    pairs = _second_texts(body, len(texts)) if model.paired else None
    options = {name: body.get(name, default) for name, default in asdict(defaults).items()}
    known = (*_FIELDS, "pair", "pairs") if model.paired else _FIELDS
    warnings = [_ignored(name, known) for name in body if name not in known]
    rows = checked_rows(texts, pairs, model.answerer)
    return Question(rows, is_one, bool(body.get("explain")), model.narrowing(**options), warnings[:10])


def checked_rows(texts: list[Any], pairs: list[Any] | None, answerer: Answerer) -> list[Row]:
    check, rows = checked_words if answerer.takes_words else as_checked_text, list[Row]()
    for number, text in enumerate(texts, 1):
        if isinstance(text, str) and len(text) > (longest := answerer.longest_text):
            raise SentlabError(f"text {number} has {len(text):,} characters, and the limit is {longest:,}; split it up")
        rows.append((check(text, number), None if pairs is None else _checked_pair(pairs[number - 1], number)))
    return rows


def _checked_pair(text: Any, number: int) -> str:
    try:
        return as_checked_text(text, number)
    except SentlabError as error:
        raise SentlabError(f"the pair of {error}") from None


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
