"""Score a saved model on a labelled file."""

import json
import sys
from pathlib import Path

import numpy as np

from pipeline.analysis.diagnostics import per_class
from pipeline.analysis.intervals import Estimate
from pipeline.corpora.audit import file_problems
from pipeline.corpora.columns import Wanted
from pipeline.corpora.own import read_labelled
from pipeline.errors import SentlabError, unknown
from pipeline.report.terminal import new_table, plain_console, printable
from pipeline.report.wording import METRICS, interval, percent
from pipeline.serving.classifier import Classifier
from pipeline.training.outcome import Predictions
from pipeline.training.scores import label_scores
from stages.predict import answers_to


def score(classifier: Classifier, path: Path, wanted: Wanted, as_json: bool) -> None:
    file, classes = read_labelled(path, wanted), classifier.labels
    for problem in file_problems(file):
        print(f"warning: {problem.what} {problem.cure}", file=sys.stderr)
    number = {label: n for n, label in enumerate(classes)}
    if stranger := next((record for record in file.rows if record.label not in number), None):
        raise SentlabError(f"{path}, {stranger.place}: the model has an {unknown('label', stranger.label, classes)}")
    answers = np.array([[*found.probabilities.values()] for _, found in answers_to(classifier, iter(file.rows))])
    tested = Predictions(np.arange(len(answers)), np.array([number[record.label] for record in file.rows]), answers)
    metrics = {name: Estimate.of([found]).as_fraction() for name, found in label_scores(tested).items()}
    by_class = list(per_class([tested], classes))
    if as_json:
        return print(json.dumps({"rows": len(answers), "metrics": metrics, "classes": by_class}))
    print(f"{classifier.title}, on {len(answers):,} rows of {path.name}\n")
    for name, found in metrics.items():
        print(f"{METRICS[name]}: {percent(found['mean'])}% (95% interval {interval(found)})")
    table = new_table(label="wrap", rows="right", recall="right", precision="right", F1="right")
    for row in by_class:
        rates = (percent(row[name]["mean"]) if row[name] else "" for name in ("recall", "precision", "f1"))
        table.add_row(printable(row["class"]), f"{row['recall']['cases'] if row['recall'] else 0:,}", *rates)
    print()
    plain_console().print(table)
    print("\nThe intervals count only the sampling of these rows. Rows that the model was trained on flatter it.")
