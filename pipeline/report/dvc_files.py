"""What `dvc metrics` and `dvc plots` read."""

import json
from pathlib import Path
from typing import Any

from sentlab.pipeline.analysis.rows import SummaryRow
from sentlab.pipeline.analysis.summary import Summary
from sentlab.pipeline.storage import Json, write_text


def write_dvc_files(summary: Summary, folder: Path) -> None:
    rows = summary.rows
    metrics: Json = {}
    for row in rows:
        metrics.setdefault(row.corpus, {})[row.arm] = round(row.metrics["accuracy"].mean, 4)
    _write(folder / "metrics.json", metrics)

    def name(row: SummaryRow) -> str:
        return row.arm if len(metrics) == 1 else f"{row.corpus}: {row.arm}"

    scores = [{"arm": name(row), "accuracy": metrics[row.corpus][row.arm]} | _bounds(row) for row in rows]
    _write(folder / "plots" / "accuracy.json", scores)
    curves = [
        {"arm": name(row), "epoch": epoch.epoch, "dev_score": round(epoch.dev_score, 4)}
        for row in rows
        for epoch in row.curve
    ]
    _write(folder / "plots" / "curves.json", curves)


def _bounds(row: SummaryRow) -> Json:
    score = row.metrics["accuracy"]
    return {"low": round(score.low, 4), "high": round(score.high, 4)}


def _write(path: Path, content: Any) -> None:
    path.parent.mkdir(exist_ok=True)
    write_text(path, json.dumps(content, indent=1) + "\n")
