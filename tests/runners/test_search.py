"""A search's bookkeeping, with real Optuna and made-up scores. test_faults.py runs one through Ray."""

from itertools import product

import numpy as np
import pytest

from sentlab.pipeline.analysis.searches import expected_best
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.runners.search import ArmSearch
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study
from sentlab.pipeline.studies.grid import Grid
from sentlab.pipeline.studies.plan import Job
from tests.builders import spec_for

SPACE = {"maps": [10, 20, 30, 40, 50], "dropout": [0.0, 0.2, 0.4, 0.6], "widths": [[1], [2, 3], [4]]}


def row_for(budget, space=SPACE, corpus="sst2", **arm):
    arms = [{"model": "cnn-rand", "search": {"budget": budget, "space": space}, **arm}]
    return design_study(Grid(name="t", corpora=[corpus], arms=arms), Overrides()).rows[0]


def searched(folder, budget, ending="finished"):
    row = row_for(budget)
    search, trained = ArmSearch(row, row.search, Job(spec_for("cnn-rand"), "", "", ""), folder), 0
    for job in search.jobs():
        score = job.spec.settings["maps"] / 100 + job.spec.settings["dropout"] / 10
        getattr(search, ending)(job, *([[{"dev_score": score}]] if ending == "finished" else ["why", ""]))
        trained += 1
    search.close()
    return search, trained


def test_the_budget_is_spent_on_distinct_points_until_there_are_no_more(tmp_path):
    assert [searched(tmp_path, budget)[1] for budget in (24, 24, 40, 100, 200)] == [24, 0, 16, 20, 0]
    assert searched(tmp_path, 200)[0].winner().score_by("accuracy") == pytest.approx(0.56)


@pytest.mark.parametrize("ending", ["failed", "abandoned"])
def test_a_search_in_which_nothing_worked_is_tried_again(tmp_path, ending):
    assert searched(tmp_path, 3, ending)[0].winner() is None
    assert searched(tmp_path, 3)[1] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"corpus": "mr"}, "other folds' test rows"),
        ({"space": {"dropout": {"low": 0, "high": 1.5}}}, "dropout is 1.5"),
        ({"space": {"mapz": [1]}}, "did you mean 'maps'"),
        ({"space": {"unit": ["phrases"]}}, "picks data"),
        ({"tune": {"rate": [1]}}, "both `tune` and `search`"),
    ],
)
def test_a_bad_search_is_refused_before_any_work(arguments, message):
    with pytest.raises(SentlabError, match=message):
        row_for(5, **arguments)


def test_the_expected_best_is_the_mean_over_every_way_to_draw():
    scores = [0.7, 0.5, 0.9, 0.7]
    for draws, found in enumerate(expected_best(scores), 1):
        bests = list(map(max, product(scores, repeat=draws)))
        assert (found["mean"], found["sd"]) == pytest.approx((np.mean(bests), np.std(bests)))
