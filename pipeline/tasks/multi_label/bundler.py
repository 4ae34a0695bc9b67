import numpy as np

from ...bundling.base import LabelsBundler
from ...portable.pooling import log_odds, sigmoid


class MultiLabelBundler(LabelsBundler, task="multi-label"):
    def does(self) -> str:
        return self.gives("any number")

    def moved(self, outputs: np.ndarray, exact: np.ndarray, rounded: np.ndarray) -> np.ndarray:
        return sigmoid(super().moved(*map(log_odds, (outputs, exact, rounded))))
