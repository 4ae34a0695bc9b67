"""List the rows that a model gets wrong, and the rows whose labels may be what is wrong."""

import csv
from collections.abc import Sequence
from io import StringIO
from pathlib import Path

import numpy as np

from sentlab.pipeline.analysis.assessment import Mistake
from sentlab.pipeline.analysis.choosing.held_out import taken
from sentlab.pipeline.corpora.own.files import title_of
from sentlab.pipeline.corpora.own.reading import OwnCorpus
from sentlab.pipeline.corpora.own.spreadsheet import as_plain_cell
from sentlab.pipeline.storage import write_text
from sentlab.pipeline.training.outcome import Predictions

_COLUMNS = ("line", "text", "label", "prediction", "confidence", "file")
# A row is worth a look if another label is this many times as likely as its own.
_ODDS_OF_A_SUSPECT = 10


def errors(found: Predictions, own: OwnCorpus) -> list[Mistake]:
    """Return the wrong answers, the most confident first."""
    wrong = taken(found, ~found.right)
    return _mistakes(taken(wrong, np.argsort(-wrong.probabilities.max(axis=1), kind="stable")), own)


def suspects(found: Predictions, own: OwnCorpus) -> tuple[list[Mistake], int]:
    """Return the wrong answers, those whose own label is least likely first, and how many are worth a look."""
    wrong = taken(found, ~found.right)
    of_label = wrong.probabilities[np.arange(len(wrong.rows)), wrong.labels]
    likely = np.count_nonzero(wrong.probabilities.max(axis=1) >= _ODDS_OF_A_SUSPECT * of_label)
    return _mistakes(taken(wrong, np.argsort(of_label, kind="stable")), own), int(likely)


def mean_by_row(found: Predictions) -> Predictions:
    """Average the predictions of each row that was held out more than once."""
    rows, first, place, counts = np.unique(found.rows, return_index=True, return_inverse=True, return_counts=True)
    totals = np.zeros((len(rows), found.probabilities.shape[1]))
    np.add.at(totals, place, found.probabilities)
    return Predictions(rows, found.labels[first], totals / counts[:, None])


def _mistakes(wrong: Predictions, own: OwnCorpus) -> list[Mistake]:
    classes = own.corpus.info.classes
    files = [file.path for file in own.files.values() for _ in file.rows]
    return [
        Mistake(
            file=title_of(files[row]),
            line=own.rows[row].number,
            text=own.rows[row].text,
            label=own.rows[row].label,
            prediction=classes[probabilities.argmax()],
            confidence=round(float(probabilities.max()), 4),
        )
        for row, probabilities in zip(wrong.rows, wrong.probabilities, strict=True)
    ]


def write_mistakes(path: Path, mistakes: Sequence[Mistake]) -> None:
    writer = csv.writer(content := StringIO())
    writer.writerow(_COLUMNS)
    writer.writerows([as_plain_cell(getattr(mistake, column)) for column in _COLUMNS] for mistake in mistakes)
    write_text(path, content.getvalue())
