"""`--seeds auto` and margins, on models whose noise is known."""

import json

import pytest

import sentlab
from sentlab.api import calls
from sentlab.pipeline.studies import race
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.studies.stored.store import TrialStore
from sentlab.pipeline.workspace import Workspace
from tests.programs import call, rows_by_arm

PLUGIN = """
import numpy as np
import sentlab
from sentlab.pipeline.models.counting.naive_bayes import NaiveBayes, NaiveBayesSettings

class Shaky(NaiveBayesSettings):
    noise: float = 0
    fails_at: int = -1

@sentlab.register("shaky", "naive Bayes, with a share of its answers turned round that depends on the seed")
class Model(NaiveBayes):
    Settings = Shaky

    def predict(self, examples):
        assert self.task.seed != self.settings.fails_at
        answers = super().predict(examples)
        turned = int(len(answers) * self.settings.noise * [0, 1, 0.5][self.task.seed % 3])
        answers[:turned] = answers[:turned, ::-1].copy()
        return answers
"""
ARMS = [
    "nb",
    {"name": "wild", "model": "shaky", "settings": {"noise": 0.6}},
    {"name": "mild", "model": "shaky", "settings": {"noise": 0.03}},
    {"name": "held", "model": "shaky", "settings": {"noise": 0.5}, "seeds": 2},
]


@pytest.fixture
def study(here, monkeypatch):
    """Runs a study without `out`, which spares the time of MLflow, on a trial store that only this test has."""
    (here / "shaky.py").write_text(PLUGIN)

    def run(arms=ARMS, out=None, store="store", **more):
        (here / store).mkdir(exist_ok=True)
        monkeypatch.setattr(calls, "scratch", lambda: here / store)
        grid = {"corpora": ["synthetic"], "seeds": "auto", "most_seeds": 12, "arms": arms} | more
        return sentlab.tune(grid, plugins="shaky.py", out=out)

    return run


def seeds_of(result):
    return {row.arm: (row.seeds, row.seeds_stopped) for row in result.summary.rows}


@pytest.mark.slow
def test_only_noisy_arms_get_more_seeds_whatever_the_store_holds_and_the_table_says_why_they_stopped(study):
    found = seeds_of(result := study(store="first"))
    assert (found["nb"], found["wild"], found["held"]) == ((3, "precise"), (12, "limit"), (2, None))
    assert 3 < found["mild"][0] < 12
    why = "wild met the limit of 12 first; the grid allows none to be added to held."
    assert why in (result.folder / "table.md").read_text()
    study(seeds=12, most_seeds=None)
    study(most_seeds=5)
    first, again = rows_by_arm(result.folder), rows_by_arm(study().folder)
    assert {arm: row["metrics"] for arm, row in again.items()} == {arm: row["metrics"] for arm, row in first.items()}


def test_members_of_an_ensemble_and_corners_of_a_design_keep_in_step(study):
    crossed = {"name": "crossed", "model": "shaky", "factors": {"noise": [0, 0.6]}}
    result = study([*ARMS[:2], "binb", {"ensemble": ["nb", "wild"]}, crossed], most_seeds=5)
    assert [row.arm for row in result.summary.rows if row.seeds != 5] == ["binb"]
    assert len(result.summary.attribution) == 1


def test_an_arm_that_fails_in_a_later_round_is_left_out(study, here):
    late = {"name": "late", "model": "shaky", "settings": {"noise": 0.6, "fails_at": 4}}
    with pytest.raises(sentlab.SentlabError, match="1 trial did not finish"):
        study([*ARMS[:2], late], out="out", most_seeds=7)
    assert {arm: row["seeds"] for arm, row in rows_by_arm(here / "out").items()} == {"nb": 3, "wild": 7}


def test_the_flags_and_fit(here):
    asked = ["tune", "--corpus", "synthetic", "--model", "nb", "--workers", 0, "--out", "out", "--seeds"]
    call(here, *asked, "auto", "--most-seeds", 6)
    assert json.loads((here / "out/trials/study.json").read_text())["command"].endswith("--seeds auto --most-seeds 6")
    assert "neither auto nor a whole number" in call(here, *asked, "many", ok=False).stderr
    assert "cannot start at 9 and end by 6" in call(here, *asked, 9, "--most-seeds", 6, ok=False).stderr
    rows = "".join(f"{word} {n},{'ab'[n % 2]}\n" for n, word in enumerate(["so good", "so bad", "fine"] * 20))
    (here / "own.csv").write_text("text,label\n" + rows)
    fitted = sentlab.fit("own.csv", models=["majority", "nb"], seeds="auto", most_seeds=5, folds=2, gpus=0)
    assert [row.seeds for row in fitted.summary.rows] == [5, 5]


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"seeds": "Auto"}, 'or "auto"'),
        ({"seeds": "auto", "most_seeds": "5"}, "give a number"),
        ({"seeds": "auto", "minutes": 5}, "cannot keep to a time"),
    ],
)
def test_seeds_that_cannot_be_had_are_refused(keywords, said, here):
    with pytest.raises(sentlab.SentlabError, match=said):
        sentlab.fit("own.csv", **keywords)


def test_the_added_seeds_have_no_say_in_any_choice(here):
    """How many there are depends on the test labels. Here each seed draws other dev rows, so a say would show."""
    rows = sentlab.load_corpus("synthetic")
    data = {"data": rows[:120], "test": rows[120:900], "gpus": 0, "models": ["nb", "svm", "binb"]}

    def choices(result):
        return [(row.arm, row.dev_score, row.settings, row.against_best is None) for row in result.summary.rows]

    first, more = sentlab.fit(**data, seeds=3), sentlab.fit(**data, seeds="auto", most_seeds=5)
    assert {row.seeds for row in more.summary.rows} == {5}
    assert choices(more) == choices(first) and more.model.weights == first.model.weights


def test_nor_in_tuned_settings_or_an_ensembles_weights(study):
    tuned = {"model": "shaky", "tune": {"noise": [0.5, 0.6]}}
    arms = [tuned, "binb", {"ensemble": ["shaky", "binb"]}]
    first, more = study(arms, seeds=2, most_seeds=None).summary.rows, study(arms, seeds=2, most_seeds=4).summary.rows
    assert [row.seeds for row in more] == [4, 4, 4]
    assert [(row.dev_score, row.members, row.tuning) for row in more] == [
        (row.dev_score, row.members, row.tuning) for row in first
    ]


def test_arms_that_agree_on_the_few_rows_of_a_rare_class_are_not_called_equal_by_macro_f1(here):
    rows = "".join(f"{'odd' if n < 10 else 'usual'} text {n},{'rare' if n < 10 else 'common'}\n" for n in range(1000))
    (here / "own.csv").write_text("text,label\n" + rows)
    fitted = sentlab.fit("own.csv", models=["svm", "tfidf"], seeds=2, folds=2, class_weights=False, gpus=0)
    by_metric = [fitted.compare("svm", "tfidf", metric=metric, margin=1.25) for metric in ("accuracy", "macro_f1")]
    assert [(found.difference, found.equivalent) for found in by_metric] == [(0, True), (0, False)]
    assert "1.25 points" in by_metric[0].verdict


def test_a_margin_shows_arms_to_be_no_different(study, here):
    result = study(["nb", {"name": "twin", "model": "shaky"}, ARMS[1]], seeds=3, most_seeds=None, margin=5)
    assert result.compare("twin", "nb", margin=5).verdict.startswith("No different")
    assert [result.compare(arm, "nb", margin=0.01).equivalent for arm in ("twin", "wild")] == [False, False]
    printed = call(here, "compare", result.folder, "twin", "nb", "--margin", 5, "--json").stdout
    assert json.loads(printed)["equivalent"] is True
    assert "equivalent" not in result.compare("twin", "nb").as_json()
    assert "| = +0.0 |" in (result.folder / "table.md").read_text()
    assert "No different from it, to within 5.0 points: twin" in result.report.read_text()


def test_one_name_may_have_other_settings_on_other_corpora(here):
    arms = [
        {"model": "nb", "corpora": ["synthetic"]},
        {"model": "nb", "corpora": ["memory-2"], "settings": {"alpha": 2}},
    ]
    grid = {"corpora": ["synthetic", "memory-2"], "seeds": 1, "arms": arms}
    assert [(row.arm, row.settings["alpha"]) for row in sentlab.tune(grid).summary.rows] == [("nb", 1), ("nb", 2)]
    with pytest.raises(sentlab.SentlabError, match="2 arms are named 'nb'"):
        sentlab.tune(grid | {"arms": [*arms, "nb"]})


def test_the_latex_table_is_fit_for_a_paper(study):
    arms = ["binb", {"name": "50%_off", "model": "shaky", "settings": {"noise": 0.6}}]
    lines = (study(arms, name="my grid", most_seeds=3).folder / "table.tex").read_text().splitlines()
    assert lines[4].startswith("Model & Accuracy & 95\\% interval & Gap")
    assert lines[6].startswith("\\textbf{BiNB} & \\textbf{")
    assert lines[7].startswith("50\\%\\_off & ") and "--" in lines[7] and "& $-" in lines[7]
    assert lines[-2] == "\\label{tab:my-grid-synthetic}"
    assert "XeLaTeX" not in lines[1]


def test_the_latex_table_says_when_a_name_needs_another_engine(study):
    folder = study(["binb", {"name": "基线", "model": "nb"}], seeds=1, most_seeds=None).folder
    assert (folder / "table.tex").read_text("utf-8").splitlines()[1].startswith("% Some names are not in Latin")


def test_an_arm_that_runs_last_drops_no_other_even_if_the_store_has_it(study, here):
    weak = {"name": "weak", "model": "vecavg", "settings": {"epochs": 1, "vectors": "random", "rate": 1e-9}}
    trained = Results(study(["binb", weak], seeds=1, most_seeds=None).folder).study
    store = TrialStore(Workspace(here, here / "store").trial_store)
    assert [found.behind for found in race.behind(trained, store, 1, {"weak"})] == ["binb"]
    assert list(race.behind(trained, store, 1, {"weak"}, run_last={"binb"})) == []
