"""What a search may try, and the points that it has tried."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

from ..metrics.metric import METRICS
from ..storage import Json

# No study has this many seeds, so a search's winner is always trained on fresh ones.
SEARCH_SEED = 1_000_000


class Range(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("`low` must be below `high`, and above 0 with `log`")
        return self

    def draw(self, random: np.random.Generator, whole: bool) -> float:
        share = random.random()
        value = self.low * (self.high / self.low) ** share if self.log else self.low + share * (self.high - self.low)
        return round(value) if whole else value


class Search(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    budget: StrictInt = Field(ge=1)
    space: dict[str, Range | Annotated[list[Any], Field(min_length=1)]] = Field(min_length=1)

    def extremes(self) -> list[Json]:
        """Return settings that try each listed value and each end of a range, with the others at their first."""
        values = {key: [of.low, of.high] if isinstance(of, Range) else of for key, of in self.space.items()}
        first = {key: options[0] for key, options in values.items()}
        return [first | {key: value} for key, options in values.items() for value in options]


class Point(BaseModel):
    trial: str
    values: Json
    state: Literal["finished", "stopped", "failed"]
    curve: list[Json] = []
    reason: str | None = None

    def score_by(self, metric: str) -> float:
        """Return the best dev score that the trial reached before it ended. A failure counts as the worst."""
        return METRICS[metric].best(epoch["dev_score"] for epoch in self.curve)
