"""Turn one arm of a study into a model that stands alone."""

import logging
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sentlab.api.calls import Plugins, plugin_paths
from sentlab.api.retraining import first_job, train_for
from sentlab.pipeline.analysis.arms import TrainedArm, find_arm
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.corpora.corpus import CorpusInfo
from sentlab.pipeline.corpora.own.files import OwnFiles
from sentlab.pipeline.corpora.published.catalog import add_corpus
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.models.base import Model
from sentlab.pipeline.models.plugins import lives_in_the_program, load_plugins
from sentlab.pipeline.models.registry import entry_for
from sentlab.pipeline.parsing.shapes import GOLD, PARSED
from sentlab.pipeline.serving.classifier import Classifier, check_model_folder, load
from sentlab.pipeline.serving.packing import as_classifier
from sentlab.pipeline.storage import Json, read_json
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study
from sentlab.pipeline.studies.grid import ArmGroup, Grid, add_corpora
from sentlab.pipeline.studies.parsers import parser_for
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.studies.store import TrialStore
from sentlab.pipeline.training.code import is_same_code
from sentlab.pipeline.training.machine import keeping_random_state, one_core
from sentlab.pipeline.training.outcome import MODEL, Outcome
from sentlab.pipeline.training.saving import load_model
from sentlab.pipeline.training.spec import TrialSpec
from sentlab.pipeline.workspace import Workspace

log = logging.getLogger(__name__)

# Where a results folder that `fit` wrote says which files it read.
FIT = "fit.json"


def export(
    results: Results,
    name: str,
    corpus: str | None,
    out: Path,
    all_data: bool = False,
    workspace: Workspace | None = None,
    plugins: Plugins = None,
) -> Classifier:
    """Save an arm in the folder `out`, and return the model as that folder gives it back."""
    check_model_folder(out)
    arm = trained_arm(results, corpus, name)
    workspace = workspace or _home_of(results, _chosen_trials(arm)[0].record["id"])
    load_plugins(plugin_paths(workspace, plugins))
    add_corpora(workspace)
    if (results.folder / FIT).exists():
        fitted = read_json(results.folder / FIT)
        add_corpus(fitted["corpus"], OwnFiles(**fitted["files"]).under(results.folder.absolute()))
    return save_and_load(classifier_of(arm, workspace, all_data), out)


def trained_arm(results: Results, corpus: str | None, name: str) -> TrainedArm:
    arm = find_arm(results, results.corpus_named(corpus), name)
    if not isinstance(arm, TrainedArm):
        raise SentlabError(f"{name} is another system's predictions, so there is no model to save")
    return arm


def classifier_of(arm: TrainedArm, workspace: Workspace, all_data: bool) -> Classifier:
    """Return the arm's stored model that is best on dev, or one that is trained anew."""
    trials, store = _chosen_trials(arm), TrialStore(workspace.trial_store)
    spec = trials[0].record["spec"]
    entry = entry_for(spec["model"])
    if not is_same_code(entry, spec["hashes"]["code"]):
        log.warning("the code of %s changed after this study, so its scores may not hold for this model", arm.name)
    kept = [t for t in trials if store.has(t.record["id"]) and (store.root / t.record["id"] / MODEL).exists()]
    if kept and not all_data:
        record = max(kept, key=lambda trial: trial.dev_score).record
        with one_core(entry.model), keeping_random_state(entry.model):
            model = load_model(store.root / record["id"] / MODEL)
        training = {"trial": record["id"], "epochs": record["best_epoch"], **record["trained_on"], **record["machine"]}
        training["code"] = record["spec"]["hashes"]["code"]
    else:
        record = trials[0].record
        model, training = _train_again(arm, trials[0], workspace, all_data)
    needs_parser = record["spec"]["settings"].get("trees") in (GOLD, PARSED)
    parser = parser_for(arm.corpus, workspace.sources) if needs_parser else None
    info = CorpusInfo(**arm.results.study.corpora[arm.corpus]["info"])
    return as_classifier(record["spec"]["model"], model, info, parser, _provenance(arm, record, training))


def save_and_load(classifier: Classifier, out: Path) -> Classifier:
    classifier.save(out)
    provenance = classifier.about["provenance"]
    log.info("Saved %s, trained on %s rows, in %s.", provenance["arm"], f"{provenance['training']['rows']:,}", out)
    if lives_in_the_program(entry_for(classifier.family)):
        log.warning(
            "%s is defined in your program, so its saved model loads only where it is defined again; "
            "move it to a file and list that under `plugins`, and its code is saved too",
            classifier.family,
        )
    return load(out)


def _chosen_trials(arm: TrainedArm) -> list[Outcome]:
    return [trial for trial in arm.choice.outcomes if trial.record["spec"]["settings"] == arm.choice.commonest_settings]


def _home_of(results: Results, trial: str) -> Workspace:
    folder = results.folder.resolve()
    homes = map(Workspace, (folder, *folder.parents))
    return next((home for home in homes if (home.trial_store / trial).exists() or home.exists), Workspace.find())


def _train_again(arm: TrainedArm, trial: Outcome, workspace: Workspace, all_data: bool) -> tuple[Model, Json]:
    """Repeat a trial. On all the data there is nothing to stop by, so it runs as long as the arm usually did."""
    spec, study = TrialSpec(**trial.record["spec"]), arm.results.study
    arms = [ArmGroup(model=spec.model, settings=spec.settings)]
    grid = Grid(name=study.grid, corpora=[arm.corpus], seeds=1, arms=arms)
    grid = grid.model_copy(update={"vectors": study.vector_sources or grid.vectors})
    job = first_job(design_study(grid, Overrides(), held_out=False), workspace)
    if changed := [part for part in ("corpus", "vectors") if job.spec.hashes.get(part) != spec.hashes.get(part)]:
        raise SentlabError(f"the {changed[0]} changed after this study, so its scores would not hold; run it again")
    # The job's hashes are today's, and its seed and fold are to be the trial's.
    job = replace(job, spec=TrialSpec(**spec.model_dump() | {"hashes": job.spec.hashes}), arm=arm.name)
    return train_for(arm.choice.usual_epoch if all_data else trial.record["best_epoch"], job, workspace, all_data)


def _provenance(arm: TrainedArm, record: Json, training: Json) -> Json:
    study = arm.results.study
    return {
        **{"grid": study.grid, "arm": arm.name, "corpus": arm.corpus, "git_commit": study.git_commit},
        "hashes": record["spec"]["hashes"],
        "training": training,
        "scores_of_the_arm": {metric: Estimate.of(arm.by_seed(metric)).as_fraction() for metric in arm.scores[0]},
        "saved_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
