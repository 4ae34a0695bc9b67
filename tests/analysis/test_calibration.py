"""Seeded simulations of whole studies, in which the true difference is known."""

import numpy as np
import pytest

from sentlab.pipeline.analysis.comparison import difference
from sentlab.pipeline.analysis.intervals import ALPHA
from sentlab.pipeline.metrics.scores import accuracy, macro_f1

pytestmark = pytest.mark.slow

STUDIES, EXAMPLES = 600, 2000
# Three standard errors of a 5% rate in so many studies.
SLACK = 3 * np.sqrt(0.05 * 0.95 / STUDIES)


def simulate(random, seeds, seed_sd, gap, metric=accuracy):
    """Per example, only A is right, only B, both or neither; the first two make a tenth of a fresh test set.

    A seed's luck is a normal draw, paid out on those examples where the arms are otherwise alike.
    """
    kind = random.choice(4, EXAMPLES, p=[0.05 + gap / 2, 0.05 - gap / 2, 0.78, 0.12])
    labels = (random.random(EXAMPLES) < 0.25).astype(np.int8)
    arms = []
    for own, count in enumerate(seeds):
        lucks = random.normal(0, seed_sd, (count, 1))
        draws = random.random((count, EXAMPLES))
        flipped = np.where(lucks > 0, (kind == 3) & (draws < lucks / 0.12), (kind == 2) & (draws < -lucks / 0.78))
        arms.append([metric(labels, said) for said in labels ^ ((kind != own) & (kind != 2)) ^ flipped])
    return difference(*arms)


def estimates(seeds, seed_sd, gap, metric=accuracy):
    random = np.random.default_rng([*seeds, int(seed_sd * 1e4), int(gap * 100)])
    return [simulate(random, seeds, seed_sd, gap, metric) for _ in range(STUDIES)]


def winners(found):
    return np.mean([estimate.p_value() < ALPHA for estimate in found])


@pytest.mark.parametrize("seeds", [(3, 3), (5, 5), (10, 10), (3, 10)], ids=str)
@pytest.mark.parametrize("seed_sd", [0.003, 0.01, 0.017])
def test_equal_arms_seldom_get_a_winner_and_intervals_cover_a_real_gap(seeds, seed_sd):
    false_winners = winners(estimates(seeds, seed_sd, 0))
    coverage = np.mean([abs(found.mean - 0.03) <= found.half_width() for found in estimates(seeds, seed_sd, 0.03)])
    print(f"seeds {seeds}, sd {seed_sd}: false winners {false_winners:.1%}, coverage {coverage:.1%}")
    assert false_winners <= 0.05 + SLACK / 2
    assert coverage >= 0.93


def test_macro_f1_is_as_well_calibrated():
    assert 0.01 < winners(estimates((5, 5), 0.005, 0, macro_f1)) <= 0.05 + SLACK / 2


def test_a_real_gap_of_three_points_is_found():
    power = winners(estimates((5, 5), 0.005, 0.03))
    print(f"power {power:.1%}")
    assert power >= 0.8
