"""Score a saved model on a labelled file."""

import json
import sys
from pathlib import Path

import numpy as np

from sentlab.commands.predict import answers_to
from sentlab.commands.terminal import plain_console
from sentlab.pipeline.analysis.diagnostics import per_class
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.corpora.own.audit import file_problems
from sentlab.pipeline.corpora.own.columns import Wanted
from sentlab.pipeline.corpora.own.reading import read_labelled
from sentlab.pipeline.errors import SentlabError, unknown
from sentlab.pipeline.report.text import new_table
from sentlab.pipeline.report.wording import METRICS, interval, percent, printable
from sentlab.pipeline.serving.classifier import Classifier
from sentlab.pipeline.training.outcome import Predictions
from sentlab.pipeline.training.scores import label_scores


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
