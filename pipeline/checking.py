"""Read what users write by hand, and say in a line what is wrong with it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from .messages import SentlabError, option, unknown

Checked = TypeVar("Checked", bound=BaseModel)


def read_yaml(source: Path | str) -> Any:
    """Read a file or a string as DVC would: as YAML 1.2, with no repeated keys."""
    try:
        return YAML(typ="safe", pure=True).load(source)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or " ".join(str(error).split())
        raise SentlabError(f"{source}{line} is not valid YAML: {problem}") from None


def read_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, text = assignment.partition("=")
    if not equals or not text:
        raise SentlabError(f"{option('set', assignment)}: expected [ARM.]KEY=VALUE, such as epochs=2")
    return key, read_yaml(text)


def check_keys(keys: Iterable[str], valid: Iterable[str], where: str, kind: str = "key") -> None:
    valid = list(valid)
    for key in keys:
        if key not in valid:
            raise SentlabError(f"{where}: {unknown(kind, str(key), valid)}")


def checked(kind: type[Checked], values: Any, where: str, key_kind: str = "key") -> Checked:
    if isinstance(values, dict):
        check_keys(values, kind.model_fields, where, key_kind)
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        if first["type"] == "missing":
            raise SentlabError(f"{where}: {key} is missing") from None
        if first["type"] == "model_type":
            raise SentlabError(f"{where}: expected `key: value` lines, found {first['input']!r}") from None
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise SentlabError(
            f"{where}: {key} is {first['input']!r}: {problem}" if key else f"{where}: {problem}"
        ) from None
