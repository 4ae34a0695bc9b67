"""The model in a bundle. It answers as the saved model that it was made from does."""

from os import PathLike
from pathlib import Path

from ..answers import Answerer
from ..predictor import Predictor
from .files import Files
from .parts import TEXT_PARTS
from .taggers import TAGGERS


class Bundled(Predictor):
    """A bundle's model, which any number of threads may use at once.

    Args:
        folder: The bundle.
        threads: How many to run its networks on. Default: OMP_NUM_THREADS, or one for each core, up to 8.
    """

    def __init__(self, folder: str | PathLike[str], threads: int | None = None) -> None:
        files = Files(Path(folder), threads)
        about, self.description = files.about, files.about["description"]
        self.labels, self.task = self.description["labels"], self.description["task"]
        parts = [(TEXT_PARTS | TAGGERS)[part["kind"]](part, files) for part in about["parts"]]
        declining = {
            "min_confidence": self.description.get("min_confidence"),
            "has_other": self.description.get("declines_out_of_scope", False),
        }
        self.answerer = Answerer.of(self.task)(parts, self.labels, about["weights"], about["rule"] or {}, **declining)

    def __deepcopy__(self, _: object) -> "Bundled":
        return self  # since it never changes
