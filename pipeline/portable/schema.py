"""An answer's type as JSON Schema, from which OpenAPI and MLflow's signature both come."""

from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

Label = Annotated[str, "one of the model's labels"]
_PLAIN = {str: "string", float: "number", int: "integer", bool: "boolean"}


def schema_of(kind: Any, labels: Sequence[str]) -> dict[str, Any]:
    """Describe a NamedTuple, a TypedDict, a list, a dict, a plain value, or any of those that may be None."""
    origin, inner = get_origin(kind), get_args(kind)
    if kind == Label:
        return {"type": "string", "enum": list(labels)}
    if kind in _PLAIN:
        return {"type": _PLAIN[kind]}
    if origin in (Union, UnionType):
        (given,) = set(inner) - {NoneType}
        return {"anyOf": [schema_of(given, labels), {"type": "null"}]}
    if origin is list:
        return {"type": "array", "items": schema_of(inner[0], labels)}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(inner[1], labels)}
    fields = {name: schema_of(field, labels) for name, field in get_type_hints(kind, include_extras=True).items()}
    return {"type": "object", "properties": fields, "required": list(fields)}
