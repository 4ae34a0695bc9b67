"""What a task says of its bundles: how one is compared with its model, and what its card tells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..forms.base import Form
from ..forms.predictions import Predictions
from ..portable.pooling import safe_logs, softmax
from ..portable.tasks import TaskPart
from ..report.fitted.declining import as_asked, untested_scope
from ..saved_models.classifier import Classifier


@dataclass(frozen=True)
class Bundler(TaskPart):
    """A task that has one can be bundled. It writes `does`, `difference`, `matched` and `mismatch`."""

    classifier: Classifier

    file = "bundler"
    lacking = "cannot be bundled; `sentlab serve` serves it as it is, and so does MLflow"
    models: ClassVar[str] = "kernel-ridge, tfidf, nbsvm, encoder, hybrid, pretrained or a cnn"  # that can be bundled
    tolerance: ClassVar[float] = 1e-4  # of `difference`

    def does(self) -> str:
        """Return a sentence for the card, in Markdown."""
        raise NotImplementedError

    def limits(self) -> Iterator[str]:
        yield from ()

    def difference(self, ours: list[Any], theirs: list[Any]) -> float:
        """Return how far a bundle's answers are from its model's. Some of the texts are blank."""
        raise NotImplementedError

    def matched(self, difference: float) -> str:
        """Return a clause for the card on a difference that is tolerated."""
        raise NotImplementedError

    def mismatch(self, difference: float) -> str:
        """Return a clause for the error on one that is not."""
        raise NotImplementedError

    def same(self, form: Form, before: Predictions, after: Predictions) -> np.ndarray:
        """Say whether each answer stays the same with 8-bit weights."""
        return (before.predicted == after.predicted).reshape(len(before.rows), -1).all(axis=1)

    def moved(self, outputs: np.ndarray, exact: np.ndarray, rounded: np.ndarray) -> np.ndarray:
        """Return `outputs`, changed as much as 8-bit weights changed `exact`."""
        return outputs + rounded - exact


class LabelsBundler(Bundler):
    """The answers have `probabilities`."""

    def gives(self, how_many: str) -> str:
        labels, asked = self.classifier.labels, "a pair of texts" if self.classifier.paired else "a text"
        return f"It gives {asked} {how_many} of {len(labels)} labels: {', '.join(map(plain, labels))}."

    def limits(self) -> Iterator[str]:
        if not self.classifier.is_calibrated:
            yield "Its probabilities are not calibrated: they rank the labels, but do not say how often it is right."

    def difference(self, ours: list[Any], theirs: list[Any]) -> float:
        rows = [np.array([list(of.probabilities.values()) for of in found]) for found in (ours, theirs)]
        return float(np.abs(rows[0] - rows[1]).max())

    def matched(self, difference: float) -> str:
        return f"its probabilities were within {max(difference, 1e-9):.0e} of the saved model's"

    def mismatch(self, difference: float) -> str:
        return f"its probabilities differ from the model's by up to {difference:.2g}"


class OneClassBundler(LabelsBundler):
    def does(self) -> str:
        return self.gives("one")

    def limits(self) -> Iterator[str]:
        about, threshold = self.classifier.about, self.classifier.answerer.min_confidence
        if self.classifier.other is not None:
            yield "It declines a text that seems to fit none of its labels. The `label` is then null."
        elif threshold is None:
            yield "It gives a label to any text, even one that fits none."
        if threshold is None:
            yield "`--min-confidence` declines the least sure answers."
        else:
            yield (
                f"It declines any answer whose probability is under {threshold:g}, which was chosen for a precision of "
                f"{as_asked(about['precision'])}. The scores above are without that. `--min-confidence` replaces it."
            )
        tested = about["provenance"].get("expected", {}).get("out_of_scope_tested", "never")
        yield from untested_scope(self.classifier.task, tested)
        yield from super().limits()

    def moved(self, outputs: np.ndarray, exact: np.ndarray, rounded: np.ndarray) -> np.ndarray:
        return softmax(super().moved(*map(safe_logs, (outputs, exact, rounded))))[0]


def plain(text: str) -> str:
    """Return a user's text so that Markdown shows it as it is."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
