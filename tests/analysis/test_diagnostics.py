import numpy as np

from sentlab.pipeline.analysis.diagnostics import confusion
from sentlab.pipeline.training.outcome import Predictions


def test_many_classes_give_the_commonest_confusions_instead_of_a_matrix():
    labels, answers = np.array([3, 3, 3, 7, 40, 40]), [3, 3, 3, 2, 9, 9]
    seed = Predictions(np.arange(6), labels, np.eye(50)[answers])
    assert confusion([seed], 50) == {"mix_ups": [(40, 9, 2), (7, 2, 1)]}
