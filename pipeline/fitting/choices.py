"""What the user has decided for `fit`."""

from dataclasses import dataclass

from ..messages import SentlabError, option
from ..studies.arms import Overrides


@dataclass(frozen=True)
class Choices:
    """Whatever is None, or empty in `overrides`, is decided from the data."""

    overrides: Overrides
    metric: str | None = None
    class_weights: bool | None = None
    encoder: str | None = None  # a name, a folder or "none"
    minutes: float | None = None
    keep_folds: bool = False  # cross-validate even a file that is large enough for one split

    def __post_init__(self) -> None:
        if self.minutes and self.overrides.most_seeds:
            raise SentlabError(
                "automatic seeds cannot keep to a time; "
                f"give a number of {option('seeds')}, or leave out {option('minutes')}"
            )
