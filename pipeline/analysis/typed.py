"""The base of every typed result, and the interval that many of them share."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from ..storage import Json


class TypedResult(BaseModel):
    """A result whose fields are read as attributes, and cannot be set."""

    model_config = ConfigDict(frozen=True, populate_by_name=True)

    # Inherited fields would otherwise come first in the JSON.
    leading_keys: ClassVar[tuple[str, ...]] = ()

    def as_json(self) -> Json:
        """Return this as plain dicts and lists, without the fields that were never given."""
        return self.model_dump(by_alias=True, exclude_unset=True)

    @model_serializer(mode="wrap")
    def _with_leading_keys_first(self, serialise: SerializerFunctionWrapHandler) -> Json:
        fields = serialise(self)
        return {key: fields[key] for key in self.leading_keys if key in fields} | fields


class Interval(TypedResult):
    """A mean, with its 95% interval from `low` to `high`."""

    mean: float
    low: float
    high: float
