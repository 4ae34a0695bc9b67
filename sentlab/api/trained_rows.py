"""The rows that a saved model was trained on. It does not hold them, but the results that `fit` wrote around it do."""

import numpy as np
import pyarrow as pa

from sentlab.api.fitted_folder import FIT, home_of
from sentlab.pipeline.corpora.corpus import DEV, TRAIN, Corpus
from sentlab.pipeline.forms.base import LABEL, MULTI_LABEL, Form
from sentlab.pipeline.saved_models.classifier import Classifier
from sentlab.pipeline.seals import is_intact
from sentlab.pipeline.storage import read_json
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.user_files.labelled import LabelledFile
from sentlab.pipeline.user_files.records import Record
from sentlab.pipeline.user_files.together.grouping import repeats_any
from sentlab.pipeline.user_folders.manifest import MODEL


def seen_in_training(classifier: Classifier, file: LabelledFile) -> np.ndarray | None:
    """Say whether the model was trained on each row or on a near-copy, or return None if nothing is there to tell."""
    trained = list(training_rows(classifier).values())
    return repeats_any(file.rows, trained, classifier.form.name) if trained else None


def study_of(classifier: Classifier) -> Results | None:
    """Return the results that `fit` wrote around the model, if it is still there and they are of its data."""
    home, provenance = classifier.folder, classifier.about["provenance"]
    if not home or home.name != MODEL or not (home.parent / FIT).exists() or not Results(home.parent).has_trials:
        return None
    results = Results(home.parent)
    is_its_own = results.study.corpora.get(provenance["corpus"], {}).get("hash") == provenance["hashes"]["corpus"]
    return results if is_its_own else None


def training_rows(classifier: Classifier) -> dict[int, Record]:
    """Return the rows that it learnt from or was chosen on, by their numbers, or none if they are no longer at hand."""
    if not (results := study_of(classifier)):
        return {}
    described, form = results.study.corpora[name := classifier.about["provenance"]["corpus"]], classifier.form
    if described["info"]["folds"] > 1:
        return _records(tested := results.test_rows(name), tested["row"].to_pylist(), form)
    for path in home_of(results).prepared.glob("corpora/*/corpus.json"):
        if is_intact(path.parent) and read_json(path)["hash"] == described["hash"]:
            corpus = Corpus.load(path.parent)
            # A model that writes is not trained again on its test rows.
            rows = corpus.final_rows() if form.has_classes else corpus.rows(TRAIN, DEV)
            return _records(corpus.sentences.take(rows), rows.tolist(), form)
    return {}


def _records(table: pa.Table, numbers: list[int], form: Form) -> dict[int, Record]:
    rows = table.select([name for name in ("text", "pair") if name in table.column_names]).to_pylist()
    if form.name in (LABEL, MULTI_LABEL):
        for row, named in zip(rows, form.named(form.targets(table["label"])), strict=True):
            row |= {"label": named} if form.name == LABEL else {"listed": tuple(named)}
    return {number: Record("", **row) for number, row in zip(numbers, rows, strict=True)}
