"""What `dvc metrics` and `dvc plots` read."""

import json
from pathlib import Path
from typing import Any

from sentlab.pipeline.analysis.rows import SummaryRow
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.storage import Json, write_text


def write_dvc_files(summary: Summary, folder: Path) -> None:
    rows = summary.rows
    accuracies = _means(rows, "accuracy")
    _write(folder / "metrics.json", _metrics(summary))

    def name(row: SummaryRow) -> str:
        return row.arm if len(accuracies) == 1 else f"{row.corpus}: {row.arm}"

    scores = [{"arm": name(row), "accuracy": accuracies[row.corpus][row.arm]} | _bounds(row) for row in rows]
    _write(folder / "plots" / "accuracy.json", scores)
    curves = [
        {"arm": name(row), "epoch": epoch.epoch, "dev_score": round(epoch.dev_score, 4)}
        for row in rows
        for epoch in row.curve
    ]
    _write(folder / "plots" / "curves.json", curves)


def _metrics(summary: Summary) -> Json:
    """Return the accuracies by corpus and arm and, if the study has another metric, its scores under its name."""
    metrics = _means(summary.rows, "accuracy")
    if summary.metric != "accuracy":
        # Merged, since a user's corpus may have the metric's name.
        metrics.setdefault(summary.metric, {}).update(_means(summary.rows, summary.metric))
    return metrics


def _means(rows: list[SummaryRow], metric: str) -> Json:
    means: Json = {}
    for row in rows:
        means.setdefault(row.corpus, {})[row.arm] = round(row.metrics[metric].mean, 4)
    return means


def _bounds(row: SummaryRow) -> Json:
    score = row.metrics["accuracy"]
    return {"low": round(score.low, 4), "high": round(score.high, 4)}


def _write(path: Path, content: Any) -> None:
    path.parent.mkdir(exist_ok=True)
    write_text(path, json.dumps(content, indent=1) + "\n")
