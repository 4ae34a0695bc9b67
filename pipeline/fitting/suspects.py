"""List the rows that a model gets wrong, and the rows whose labels may be what is wrong."""

import csv
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

import numpy as np

from ..analysis.assessment import Mistake
from ..forms.predictions import Predictions
from ..storage import write_text
from ..user_files.files import title_of
from ..user_files.reading import OwnCorpus
from ..user_files.spreadsheet import as_plain_cell

_COLUMNS = ("line", "text", "label", "prediction", "confidence", "file")
# A row is worth a look if the model is this sure of another label, and finds it so many times as likely as its own.
# By the odds alone, a weak model of many classes would blame a quarter of the labels for its own confusion.
_CONFIDENCE_OF_A_SUSPECT, _ODDS_OF_A_SUSPECT = 0.8, 10


def errors(found: Predictions, own: OwnCorpus) -> list[Mistake]:
    """Return the wrong answers, the most confident first."""
    wrong = found.take(~found.right)
    return _mistakes(wrong.take(np.argsort(-wrong.confidence, kind="stable")), own)


def suspects(found: Predictions, own: OwnCorpus) -> list[Mistake]:
    """Return the wrong answers, those whose own label is least likely first."""
    wrong = found.take(~found.right)
    return _mistakes(wrong.take(np.argsort(_of_own_label(wrong), kind="stable")), own)


def count_suspects(found: Predictions) -> int:
    """Return how many rows are worth a look."""
    needed = np.maximum(_CONFIDENCE_OF_A_SUSPECT, _ODDS_OF_A_SUSPECT * _of_own_label(found))
    return int(np.count_nonzero(found.probabilities.max(axis=1) >= needed))


def _of_own_label(found: Predictions) -> np.ndarray:
    return found.probabilities[np.arange(len(found.rows)), found.labels]


def mean_by_row(found: Predictions) -> Predictions:
    """Average the predictions of each row that was held out more than once."""
    rows, first, place, counts = np.unique(found.rows, return_index=True, return_inverse=True, return_counts=True)
    totals = np.zeros((len(rows), found.probabilities.shape[1]))
    np.add.at(totals, place, found.probabilities)
    return Predictions(rows, found.labels[first], totals / counts[:, None])


def _mistakes(wrong: Predictions, own: OwnCorpus) -> list[Mistake]:
    labels = [own.rows[row].label for row in wrong.rows]
    return as_mistakes(own, wrong.rows, labels, own.corpus.info.task_form.named(wrong.predicted), wrong.confidence)


def as_mistakes(
    own: OwnCorpus, rows: np.ndarray, labels: list[str], answers: list[str], confidences: np.ndarray
) -> list[Mistake]:
    files = [file.path for file in own.every_file for _ in file.rows]
    return [
        Mistake(
            file=title_of(files[row]),
            line=own.rows[row].number,
            text=own.rows[row].text,
            label=label,
            prediction=answer,
            confidence=round(confidence, 4),
            **({"pair": own.rows[row].pair} if own.corpus.info.paired else {}),
        )
        for row, label, answer, confidence in zip(rows, labels, answers, confidences.tolist(), strict=True)
    ]


def write_mistakes(path: Path, mistakes: Sequence[Mistake], paired: bool = False) -> None:
    columns = [*_COLUMNS[:2], "pair", *_COLUMNS[2:]] if paired else _COLUMNS
    writer = csv.writer(content := StringIO())
    writer.writerow(columns)
    writer.writerows([as_plain_cell(getattr(mistake, column)) for column in columns] for mistake in mistakes)
    write_text(path, content.getvalue())
