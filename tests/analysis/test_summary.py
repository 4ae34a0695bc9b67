import json
import shutil
import subprocess
import sys

import pytest
from pydantic import ValidationError

from sentlab.pipeline.analysis.summary import Summary, summarise
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.storage import read_json, write_json
from sentlab.pipeline.studies.stored.results import Results
from tests.programs import ROOT

STORED = ROOT / "tests/format_1/results"


@pytest.fixture
def results(tmp_path):
    shutil.copytree(STORED / "trials", tmp_path / "trials")
    return tmp_path


def rounded(content):
    """Return JSON without the last digits of its numbers, which differ between processors."""
    return json.loads(json.dumps(content), parse_float=lambda number: round(float(number), 9))


def test_the_typed_summary_gives_the_json_that_format_1_stored():
    now, stored = rounded(summarise(Results(STORED)).as_json()), rounded(read_json(STORED / "summary.json"))
    for ours, theirs in zip(now["rows"], stored["rows"], strict=True):
        # These intervals have since been corrected for small samples, which barely moves them here.
        for metric in ("macro_f1", "node_accuracy"):
            assert ours["metrics"][metric].pop("by_seed") == theirs["metrics"][metric].pop("by_seed")
            assert ours["metrics"].pop(metric) == pytest.approx(theirs["metrics"].pop(metric), abs=1e-3)
        # A standing now has the p-value that its pair always had.
        if standing := ours["against_best"]:
            pair = next(pair for pair in stored["pairs"] if {pair["a"], pair["b"]} == {standing["a"], standing["b"]})
            theirs["against_best"] |= {"p": pair["p"]} | ({"test_rows_needed": 1288} if ours["arm"] == "rntn" else {})
    assert now == stored


@pytest.mark.parametrize("folder", [STORED, ROOT / "results/sst2"], ids=["format 1", "sst2"])
def test_a_stored_summary_loads_whole_and_keeps_the_order_of_its_keys(folder):
    summary = Summary.load(folder / "summary.json")
    assert json.dumps(summary.as_json()) == json.dumps(read_json(folder / "summary.json"))
    assert Summary.load(str(folder)) == summary


def test_a_summary_is_read_by_attributes_and_cannot_be_set():
    summary = Summary.load(STORED)
    rows, best = summary.rows_on("synthetic"), summary.best("synthetic")
    assert [row.arm for row in rows] == ["nbsvm", "cnn-rand", "rntn"]
    assert best == max(rows, key=lambda row: row.dev_score)
    assert {row.against_best.b for row in rows if row != best} == {best.arm}
    score = best.metrics["accuracy"]
    assert score.low < score.mean == pytest.approx(sum(score.by_seed) / best.seeds)
    with pytest.raises(ValidationError, match="frozen"):
        score.mean = 1.0


def test_an_unknown_corpus_or_a_damaged_summary_is_named(tmp_path):
    with pytest.raises(SentlabError, match="did you mean 'synthetic'"):
        Summary.load(STORED).best("syntetic")
    write_json(tmp_path / "summary.json", {"rows": []})
    with pytest.raises(SentlabError, match=r"summary\.json is damaged"):
        Summary.load(tmp_path)


def test_writing_a_report_returns_what_it_stored_and_prints_nothing(results, capsys):
    assert write_report(Results(results)) == Summary.load(results)
    assert capsys.readouterr() == ("", "")
    assert {"report.html", "table.md", "table.csv", "table.tex", "metrics.json"} < {p.name for p in results.iterdir()}


def test_reporting_and_comparing_do_not_import_torch(results):
    program = """
import sys
from pathlib import Path
from sentlab.api.comparing import compare
from sentlab.pipeline.report.files import write_report
from sentlab.pipeline.studies.stored.results import Results

write_report(Results(Path(sys.argv[1])))
compare(Path(sys.argv[1]), "rntn", "nbsvm", None, None, None)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, results], cwd=ROOT, check=True)
