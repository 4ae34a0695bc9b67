"""What `dvc metrics` and `dvc plots` read."""

import json
from pathlib import Path
from typing import Any

from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..metrics.metric import METRICS
from ..storage import Json, write_text
from .wording import rounded


def write_dvc_files(summary: Summary, folder: Path) -> None:
    rows = summary.rows
    _write(folder / "metrics.json", _metrics(summary))

    def name(row: SummaryRow) -> str:
        return row.arm if len(summary.corpora) == 1 else f"{row.corpus}: {row.arm}"

    def plotted(row: SummaryRow) -> Json:
        # Every workspace's plot reads the field `accuracy`, so any other metric is named beside the arm.
        metric = "accuracy" if "accuracy" in row.metrics else summary.metric_on(row.corpus)
        title = name(row) if metric == "accuracy" else f"{name(row)} ({METRICS[metric].title})"
        score = row.metrics[metric]
        scores = {"accuracy": score.mean, "low": score.low, "high": score.high}
        return {"arm": title} | {field: rounded(value, metric) for field, value in scores.items()}

    _write(folder / "plots" / "accuracy.json", list(map(plotted, rows)))
    curves = [
        {"arm": name(row), "epoch": epoch.epoch, "dev_score": rounded(epoch.dev_score, summary.metric_on(row.corpus))}
        for row in rows
        for epoch in row.curve
    ]
    _write(folder / "plots" / "curves.json", curves)


def _metrics(summary: Summary) -> Json:
    """Return the accuracies by corpus and arm and, if the study has another metric, its scores under its name."""
    metrics = _means([row for row in summary.rows if "accuracy" in row.metrics], "accuracy")
    for corpus in summary.corpora:
        if (metric := summary.metric_on(corpus)) != "accuracy":
            # Merged, since a user's corpus may have the metric's name.
            metrics.setdefault(metric, {}).update(_means(summary.rows_on(corpus), metric))
    return metrics


def _means(rows: list[SummaryRow], metric: str) -> Json:
    means: Json = {}
    for row in rows:
        means.setdefault(row.corpus, {})[row.arm] = rounded(row.metrics[metric].mean, metric)
    return means


def _write(path: Path, content: Any) -> None:
    path.parent.mkdir(exist_ok=True)
    write_text(path, json.dumps(content, indent=1) + "\n")
