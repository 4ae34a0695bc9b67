import json

from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.report.dvc_files import write_dvc_files
from tests.programs import ROOT


def written(summary, folder):
    write_dvc_files(summary, folder)
    return [json.loads((folder / name).read_text()) for name in ("metrics.json", "plots/accuracy.json")]


def test_a_study_by_macro_f1_gives_dvc_its_scores_beside_the_accuracies(tmp_path):
    summary = Summary.load(ROOT / "tests/format_1/results")
    accuracy, macro_f1 = (
        {"synthetic": {row.arm: round(row.metrics[metric].mean, 4) for row in summary.rows}}
        for metric in ("accuracy", "macro_f1")
    )
    assert accuracy != macro_f1
    metrics, plot = written(summary, tmp_path)
    assert metrics == accuracy
    by_macro_f1 = summary.model_copy(update={"metric": "macro_f1"})
    assert written(by_macro_f1, tmp_path) == [accuracy | {"macro_f1": macro_f1}, plot]
