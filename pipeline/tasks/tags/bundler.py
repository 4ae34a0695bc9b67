from typing import Any

import numpy as np

from ...bundling.base import Bundler, plain
from ...forms.base import Form
from ...forms.predictions import Predictions
from ...portable.text.spans import OUTSIDE


class TagBundler(Bundler, task="tags"):
    models = "crf, lstm or pretrained"
    tolerance = 0.001  # two tags can be so near a tie that rounding decides

    def does(self) -> str:
        kinds = ", ".join(map(plain, self.classifier.form.kinds))
        return f"It tags each word of a text, and gives the spans that it finds: {kinds}."

    def difference(self, ours: list[Any], theirs: list[Any]) -> float:
        tags = ([word for of in found for word in zip(of.tokens, of.tags, strict=True)] for found in (ours, theirs))
        return float(np.mean([a != b for a, b in zip(*tags, strict=True)]))

    def matched(self, difference: float) -> str:
        return f"{100 - 100 * difference:.4g}% of its tags equalled the saved model's"

    def mismatch(self, difference: float) -> str:
        return f"{difference:.1%} of its tags differ from the model's"

    def same(self, form: Form, before: Predictions, after: Predictions) -> np.ndarray:
        tags = np.concatenate(before.predicted)
        same = tags == np.concatenate(after.predicted)
        # Most words are in no span, and would hide a change in those that are.
        return same[(tags != form.classes.index(OUTSIDE)) | ~same] if OUTSIDE in form.classes else same
