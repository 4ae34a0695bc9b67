"""The threshold for a precision holds on new rows, and is not so careful that it answers little."""

import numpy as np
import pytest

from benchmarks.precision import CASES, simulate
from sentlab.pipeline.metrics.precision import Evidence


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.rows <= 1000])
def test_the_precision_holds_nine_times_in_ten(name):
    found = simulate(CASES[name], runs=200, new_rows=50_000)
    assert found.kept >= 0.9
    assert found.kept_with_no_margin < 0.9 or found.most_answered == 1


def test_a_thousand_rows_answer_most_of_what_can_be():
    found = simulate(CASES["Calibrated, 1,000 rows"], runs=100, new_rows=50_000)
    assert found.saved > 0.95 and found.answered > 0.8 * found.most_answered


def all_right(rows, group_size=1):
    return Evidence.of(np.linspace(0.5, 1, rows), np.ones(rows, bool), np.arange(rows) // group_size)


def test_right_answers_must_be_many_and_from_many_groups():
    assert [all_right(rows).threshold_for(0.95) for rows in (1, 49, 50)] == [None, None, 0.5]  # 0.95 ** 50 < 8%
    assert [all_right(500, size).threshold_for(0.95) for size in (10, 11)] == [0.5, None]


def test_what_can_be_met_is_met_when_it_is_asked_for():
    assert all_right(30).best_below(0.99) == (0.91, 0.5) == (0.91, all_right(30).threshold_for(0.91))
    assert all_right(30).threshold_for(0.92) is None
    assert Evidence.of(np.full(50, 0.7), np.zeros(50, bool), np.arange(50)).best_below(0.9) is None
