from sentlab.pipeline.studies.study import Candidate, StudyRow, winner

DEV = {"a0": 0.9, "a1": 0.5, "b0": 0.8, "b1": 0.7}


def chosen(folds, dev=DEV):
    candidates = [Candidate(settings={}, trials=[f"{name}0", f"{name}1"]) for name in "ab"]
    blank = {
        "corpus": "",
        "arm": "",
        "group": "",
        "model": "",
        "levels": {},
        "changed": {},
        "tuned": [],
        "published": None,
    }
    row = StudyRow(folds=folds, candidates=candidates, **blank)
    return [trial for contest in row.contests() for trial in winner(contest, dev.get).trials]


def test_a_fixed_split_chooses_once_on_the_mean_over_seeds():
    assert chosen(folds=1) == ["b0", "b1"]


def test_each_fold_chooses_on_its_own_dev_part():
    assert chosen(folds=2) == ["a0", "b1"]


def test_a_tie_goes_to_the_first_listed():
    assert chosen(folds=1, dev={"a0": 0.15, "a1": 0.15, "b0": 0.1, "b1": 0.2}) == ["a0", "a1"]
