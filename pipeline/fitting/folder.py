"""A results folder that `fit` wrote: the files that it read, and the rows that its model was trained on."""

from typing import TYPE_CHECKING

import numpy as np

from ..catalog.recipes import add_corpus
from ..corpora.corpus import DEV, TRAIN, Corpus
from ..messages import SentlabError
from ..migrations import current_files, files_as_0_2_read_them
from ..seals import is_intact
from ..storage import Json, read_json, write_json
from ..studies.stored.results import Results
from ..user_files.files import OwnFiles
from ..user_files.labelled import LabelledFile
from ..user_files.records import Record
from ..user_files.together.grouping import repeats_any
from ..user_folders.manifest import MANIFEST, MODEL
from ..user_folders.writing import EARLIER
from ..workspace import Workspace

if TYPE_CHECKING:
    from ..saved_models.classifier import Classifier

FIT = "fit.json"


def note_files(results: Results, corpus: str, files: OwnFiles) -> None:
    described = files.movable_with(results.home.resolve()).model_dump(mode="json")
    write_json(results.folder / FIT, {"corpus": corpus, "files": described})


def describes_a_fit(results: Results) -> bool:
    """Say whether the folder's report is still the one that `fit` wrote for its model."""
    try:
        return (results.folder / FIT).exists() and results.study.grid.startswith("fit-")
    except SentlabError:  # damaged results may be replaced too
        return True


def add_its_corpus(results: Results) -> None:
    """Make the user's corpora of a study known by name, to be read as it read them."""
    if (results.folder / FIT).exists():
        name = read_json(results.folder / FIT)["corpus"]
        return add_corpus(name, _as_then(files_read(results), results.study.corpora.get(name, {})))
    home = home_of(results)
    for name in home.params.corpora.keys() & results.study.corpora.keys():
        files = home.params.corpora[name]
        if results.counted_places(name) is None:
            files = OwnFiles(**files_as_0_2_read_them(files.model_dump(exclude_unset=True)))
        if (as_then := _as_then(files, results.study.corpora[name])) != home.params.corpora[name]:
            add_corpus(name, as_then.under(home.root))


def _as_then(files: OwnFiles, stored: Json) -> OwnFiles:
    """A study that has no count of unlabelled rows left them out, and its corpus's hash holds only without them."""
    return files if "unlabelled" in stored else files.model_copy(update={"labelled_only": True})


def home_of(results: Results) -> Workspace:
    """Return the workspace whose trial store has a study's trials."""
    folder, trial = results.folder.resolve(), results.study.trial_ids()[0]
    homes = map(Workspace, (folder, *folder.parents))
    return next((home for home in homes if (home.trial_store / trial).exists() or home.exists), Workspace.find())


def files_read(results: Results) -> OwnFiles:
    """Return the files that `fit` read. An earlier copy's paths start from the folder that it was moved out of."""
    folder = results.folder.resolve()
    is_a_copy = folder.parent.name == EARLIER and (folder.parents[1] / MANIFEST).exists()
    files = OwnFiles(**current_files(read_json(folder / FIT)["files"]))
    return files.under(folder.parents[1] if is_a_copy else folder)


def seen_in_training(classifier: "Classifier", file: LabelledFile) -> np.ndarray | None:
    """Say whether the model was trained on each row or on a near-copy, or return None if nothing is there to tell."""
    trained = list(training_rows(classifier).values())
    return repeats_any(file.rows, trained, classifier.form.name) if trained else None


def study_of(classifier: "Classifier") -> Results | None:
    """Return the results that `fit` wrote around the model, if it is still there and they are of its data."""
    home, provenance = classifier.folder, classifier.about["provenance"]
    if not home or home.name != MODEL or not (home.parent / FIT).exists() or not Results(home.parent).has_trials:
        return None
    results = Results(home.parent)
    is_its_own = results.study.corpora.get(provenance["corpus"], {}).get("hash") == provenance["hashes"]["corpus"]
    return results if is_its_own else None


def training_rows(classifier: "Classifier") -> dict[int, Record]:
    """Return the rows that it learnt from or was chosen on, by their numbers, or none if they are no longer at hand."""
    if not (results := study_of(classifier)):
        return {}
    from .plans.planning import Planner  # slow to import, and most readers of a folder need none

    described, form = results.study.corpora[name := classifier.about["provenance"]["corpus"]], classifier.form
    planner = Planner.of(form.name)
    # The results folder keeps no cells of several columns.
    if results.info(name).is_cross_validated and not classifier.inputs:
        table = results.test_rows(name)
        numbers = table["row"].to_numpy()
    elif corpus := _prepared(results, described["hash"]):
        numbers = corpus.final_rows() if planner.retrains_on_all_rows else corpus.rows(TRAIN, DEV)
        table = corpus.sentences.take(numbers)
    else:
        return {}
    texts = table.select([column for column in ("text", "pair") if column in table.column_names]).to_pylist()
    if classifier.inputs:
        texts = [row | {"inputs": tuple(cells)} for row, cells in zip(texts, table["cells"].to_pylist(), strict=True)]
    rows = zip(numbers.tolist(), texts, form.named(form.targets(table["label"])), strict=True)
    return {number: Record("", **row, **planner.record_fields(target)) for number, row, target in rows}


def _prepared(results: Results, content_hash: str) -> Corpus | None:
    for path in home_of(results).prepared.glob("corpora/*/corpus.json"):
        if is_intact(path.parent) and read_json(path)["hash"] == content_hash:
            return Corpus.load(path.parent)
    return None
