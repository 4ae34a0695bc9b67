import re

import pytest
import yaml

import sentlab
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.report.curves import share_tables
from tests.builders import reviews
from tests.programs import browser_page, call

CROSSED = {
    "ngrams": [1, 2],
    "rows": {"all": {"rows_per_class": None}, "few": {"rows_per_class": 2}, "more": {"rows_per_class": 8}},
    "longest": [None, 500],  # which changes nothing
    "alpha": [0.1, 5],
}


def study(folder, arms, corpus="synthetic", seeds=2):
    grid = {"corpora": [corpus], "seeds": seeds, "defaults": {"unit": "sentences"}, "arms": arms}
    (folder / "mine.yaml").write_text(yaml.safe_dump(grid, sort_keys=False))
    call(folder, "tune", "--grid", "mine.yaml", "--workers", "0", "--out", "out")
    return Summary.load(folder / "out")


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("curves")
    return folder / "out", study(folder, [{"model": "nb", "factors": CROSSED}])


def test_each_combination_of_the_other_factors_is_a_line_of_its_arms_scores(crossed):
    _, summary = crossed
    assert len(summary.learning_curves) == 8
    first, rows = summary.learning_curves[0], {row.arm: row for row in summary.rows}
    assert first.name == "nb+ngrams-1+longest-null+alpha-0.1"
    assert [point.rows_per_class for point in first.points] == [2, 8, None]
    assert [rows[point.arm].trained_on.rows for point in first.points[:2]] == [4, 16]
    for point in (point for curve in summary.learning_curves for point in curve.points):
        score = rows[point.arm].metrics["accuracy"]
        assert (point.mean, point.low, point.high) == (score.mean, score.low, score.high)


def test_the_gap_is_split_at_each_number_of_rows_and_shown_in_one_table(crossed):
    out, summary = crossed
    (table,), first, last = share_tables(summary, "synthetic"), *summary.learning_curves[::7]
    assert table.sizes == [2, 8, None]
    names = ["ngrams (1 to 2)", "longest (null to 500)", "alpha (0.1 to 5)", "whole gap"]
    assert [name for name, _ in table.rows] == names
    for place, (start, end) in enumerate(zip(first.points, last.points, strict=True)):
        *shares, gap = (float(cells[place].value) for _, cells in table.rows)
        assert gap == pytest.approx(100 * (end.mean - start.mean), abs=0.051)
        assert (sum(shares), shares[1]) == (pytest.approx(gap, abs=0.2), 0)
    markdown = (out / "table.md").read_text()
    assert markdown.count("| rows a class | 2 | 8 | all |") == 3
    assert "dev rows still choose epochs" in markdown


def test_many_arms_get_a_matrix_for_each_size_in_which_equal_arms_share_a_line(crossed):
    page = (crossed[0] / "report.html").read_text()
    matrices = re.findall(r"<summary>(With [^<]*)</summary>(.*?)</details>", page, re.DOTALL)
    assert [title for title, _ in matrices] == ["With 2 rows a class", "With 8 rows a class", "With all rows"]
    for _, matrix in matrices:
        lines = re.findall(r"<tr><th>\d+\. (.*?)</th>", matrix)
        assert sum(line.count("nb+") for line in lines) == 8
        assert all(line.count("longest-null") == line.count("longest-500") for line in lines)
    assert page.count(">Rows a class</text>") == 2


@pytest.mark.integration
def test_the_curves_fit_a_phone(crossed):
    with browser_page() as page:
        page.set_viewport_size({"width": 400, "height": 800})
        page.goto((crossed[0] / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 400
        assert all(table.bounding_box()["width"] < 400 for table in page.locator(".sizes:visible").all())


def test_compare_names_the_rows_as_the_difference(crossed):
    arms = [point.arm for point in crossed[1].learning_curves[0].points]
    said = call(crossed[0].parent, "compare", "out", arms[0], arms[2]).stdout
    assert "They differ in:\n  rows_per_class: 2 against all\n" in said


@pytest.mark.parametrize("flags", [(), ("--all-data",)])
def test_an_exported_model_has_learnt_from_a_sample(crossed, tmp_path, flags):
    arm = crossed[1].learning_curves[0].points[1].arm
    call(crossed[0].parent, "export", "out", arm, "--out", str(tmp_path / "model"), *flags)
    assert sentlab.load(tmp_path / "model").about["provenance"]["training"]["rows"] == 16


def test_arms_with_no_factor_are_joined_by_their_settings(tmp_path):
    def arm(name, model, rows, **settings):
        return {"name": name, "model": model, "settings": {"rows_per_class": rows, **settings}}

    arms = [arm("a", "nb", 4), "nb", arm("b", "nb", 4, alpha=3), arm("c", "majority", 0), arm("d", "majority", 2)]
    summary = study(tmp_path, [*arms, {"ensemble": ["a", "nb"]}])
    found = {curve.name: [point.arm for point in curve.points] for curve in summary.learning_curves}
    assert found == {"nb": ["a", "nb"], "b": ["b"], "majority": ["c", "d"]}
    assert (tmp_path / "out/report.html").read_text().count(">Rows a class</text>") == 1


def test_one_size_makes_no_curve_but_the_note_on_dev(tmp_path):
    summary = study(tmp_path, [{"model": "nb", "settings": {"rows_per_class": 4}}], seeds=1)
    assert "learning_curves" not in summary.as_json()
    assert "dev rows still choose epochs" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("corpus", "arm", "message"),
    [
        ("synthetic", {"model": "nb", "factors": {"rows_per_class": [8, 0]}}, "nb cannot learn without rows.*majority"),
        ("synthetic", {"model": "nb", "settings": {"rows_per_class": -1}}, "rows_per_class"),
        ("synthetic", {"model": "nb", "tune": {"rows_per_class": [2, 4]}}, "make it a factor"),
        ("emobank", {"model": "majority", "settings": {"rows_per_class": 4}}, "no classes to sample by"),
        ("ptb", {"model": "kneser-ney", "settings": {"rows_per_class": 4}}, "no classes to sample by"),
    ],
)
def test_what_cannot_be_sampled_is_refused_before_any_training(here, corpus, arm, message):
    with pytest.raises(SentlabError, match=message):
        sentlab.tune({"corpora": [corpus], "arms": [arm]}, workers=0)


def test_a_corpus_with_leave_one_out_is_refused(here):
    (here / "grids").mkdir()
    (here / "rows.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in reviews()))
    (here / "params.yaml").write_text("corpora: {mine: {path: rows.csv, leave_one_out: true}}\n")
    arms = [{"model": "majority", "settings": {"rows_per_class": 4}}]
    with pytest.raises(SentlabError, match="remove `leave_one_out`"):
        sentlab.tune({"corpora": ["mine"], "arms": arms}, workers=0)
