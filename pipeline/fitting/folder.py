"""A results folder that `fit` wrote: the files that it read, and the arms that it can still train when asked."""

import logging

from sentlab.api.calls import request_for
from sentlab.pipeline.catalog.recipes import add_corpus
from sentlab.pipeline.forms.base import LABEL
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import digest, read_json, write_json
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.stored.journal import one_sweep_at_a_time
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.together.spare import NONE
from sentlab.pipeline.user_folders.manifest import MANIFEST
from sentlab.pipeline.user_folders.writing import EARLIER
from sentlab.pipeline.workspace import Workspace

log = logging.getLogger(__name__)

FIT = "fit.json"
# Version 0.1.0's `fit` always ran these, so programs may name them.
_ON_REQUEST = ("nbsvm", "cnn-rand", "cnn-non-static")


def note_files(results: Results, corpus: str, files: OwnFiles, class_weights: bool | None, own_list: bool) -> None:
    """Record what `fit` read. `own_list` says that it picked the models itself."""
    described = files.movable_with(results.home.resolve()).model_dump(mode="json")
    write_json(
        results.folder / FIT,
        {"corpus": corpus, "files": described, "class_weights": class_weights, "own_list": own_list},
    )


def describes_a_fit(results: Results) -> bool:
    """Say whether the folder's report is still the one that `fit` wrote for its model."""
    try:
        return (results.folder / FIT).exists() and results.study.grid.startswith("fit-")
    except SentlabError:  # damaged results may be replaced too
        return True


def add_its_corpus(results: Results) -> None:
    """Make the user's corpora of a study known by name, to be read as it read them."""
    if (results.folder / FIT).exists():
        return add_corpus(read_json(results.folder / FIT)["corpus"], files_read(results))
    home = home_of(results)
    for name in home.params.corpora.keys() & results.study.corpora.keys():
        if results.counted_places(name) is None:
            add_corpus(name, _as_read_then(home.params.corpora[name].under(home.root)))


def _as_read_then(files: OwnFiles) -> OwnFiles:
    """Keep the rows and groups of a study from before near-copies were known, so that its arms can still be saved."""
    merged = files.merge_labels and "merge_labels" in files.model_fields_set
    return files.model_copy(update={"as_stored_by_0_2": True, "merge_labels": merged, "keep_na": True, "time": NONE})


def home_of(results: Results) -> Workspace:
    """Return the workspace whose trial store has a study's trials."""
    folder, trial = results.folder.resolve(), results.study.trial_ids()[0]
    homes = map(Workspace, (folder, *folder.parents))
    return next((home for home in homes if (home.trial_store / trial).exists() or home.exists), Workspace.find())


def with_arm(results: Results, name: str, workspace: Workspace | None = None) -> Results:
    """Return results that hold an arm. One that `fit` dropped or left out is trained now, on the same rows."""
    study, path = results.study, results.folder / FIT
    known = {*(row.arm for row in study.rows), *(failure.arm for failure in study.failures)}
    if name not in _ON_REQUEST or name in known or any(results.folder.glob(f"imported/*/{name}")):
        return results
    if not path.exists() or not (fitted := read_json(path)).get("own_list") or fitted["corpus"] not in study.corpora:
        return results
    if results.info(fitted["corpus"]).task != LABEL:
        return results
    # These take seconds to import, which most comparisons can do without.
    from sentlab.pipeline.fitting.choices import Choices
    from sentlab.pipeline.fitting.planning import design_fit
    from sentlab.pipeline.runners.sweep import require_every_trial, train
    from sentlab.pipeline.studies.preparing.preparation import prepare

    log.info("%s was left out of this fit to save time, so it is trained now", name)
    workspace = workspace or home_of(results)
    choices = Choices(Overrides(models=[name], seeds=study.seeds), study.metric, fitted["class_weights"])
    design = design_fit(files_read(results), choices, workspace).design
    folders, corpus = prepare(design, workspace), fitted["corpus"]
    if read_json(folders.corpus(design.corpora[0]) / "corpus.json")["hash"] != study.corpora[corpus]["hash"]:
        raise SentlabError(f"{name} was left out of this fit, and the data has changed since; fit with --model {name}")
    other = Results(workspace.state / "arms-on-request" / digest([study.trial_ids(), name]))
    with one_sweep_at_a_time(workspace):
        trained = train(design, folders, workspace, request_for(0, None), other, study.command or "")
    require_every_trial(trained.failures)
    return other


def files_read(results: Results) -> OwnFiles:
    """Return the files that `fit` read. An earlier copy's paths start from the folder that it was moved out of."""
    folder = results.folder.resolve()
    is_a_copy = folder.parent.name == EARLIER and (folder.parents[1] / MANIFEST).exists()
    files = OwnFiles(**(stored := read_json(folder / FIT)["files"])).under(folder.parents[1] if is_a_copy else folder)
    return files if "time" in stored else _as_read_then(files)
