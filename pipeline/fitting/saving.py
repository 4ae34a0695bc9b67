"""Turn an arm of a study, or one job, into a model that stands alone."""

import logging
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ..analysis.arms import OwnArm, TrainedArm
from ..analysis.intervals import Estimate
from ..catalog.recipes import recipe_for
from ..corpora.corpus import DEV
from ..identity.code_hash import is_same_code
from ..messages import SentlabError
from ..metrics.metric import METRICS
from ..models.plugins import lives_in_the_program
from ..models.registry import entry_for
from ..parsing.shapes import GOLD, PARSED
from ..saved_models.classifier import Classifier, load_with
from ..saved_models.packing import as_classifier, calibrated, ensemble_of, with_rule
from ..storage import Json
from ..studies.plan import Job
from ..studies.preparing.datasets import Datasets
from ..studies.preparing.parsers import parser_for
from ..studies.stored.store import TrialStore
from ..training.machine import keeping_random_state, one_core
from ..training.outcome import MODEL
from ..training.saving import load_model
from .retraining import epoch_weight_and_rule, job_of, train_for

log = logging.getLogger(__name__)


def classifier_of(arm: OwnArm, datasets: Datasets, all_data: bool) -> Classifier:
    """Return an arm as a model whose probabilities are calibrated on the arm's dev predictions."""
    if isinstance(arm, TrainedArm):
        model = _uncalibrated(arm, datasets, all_data)
        if all_data:
            return with_rule(calibrated(model, arm.blend.weights[0]), arm.blend.rule)
        # A trial's rule calibrates the outputs as they are.
        rule = _rule_of_its_trial(arm, model)
        return with_rule(calibrated(model, 1 if rule else arm.blend.weights[0]), rule)
    weights = {member: weight for member, weight in zip(arm.members, arm.blend.weights, strict=True) if weight}
    members = [_uncalibrated(member, datasets, all_data) for member in weights]
    first = members[0].about["provenance"]
    training = {"trial": None, "rows": first["training"]["rows"], "members": arm.shares}
    provenance = _provenance(arm, {"corpus": first["hashes"]["corpus"]}, training)
    return with_rule(ensemble_of(members, list(weights.values()), provenance), arm.blend.rule)


def _rule_of_its_trial(arm: TrainedArm, model: Classifier) -> Json:
    """Return the rule by which this very model was scored."""
    trial = arm.results.outcomes.get(model.about["provenance"]["training"]["trial"], arm.choice.commonest[0])
    return arm.blend.rule_of(trial.predictions(DEV))


def _uncalibrated(arm: TrainedArm, datasets: Datasets, all_data: bool) -> Classifier:
    """Return the arm's stored model that is best on dev, or one that is trained anew."""
    trials, workspace = arm.choice.commonest, datasets.workspace
    store, spec = TrialStore(workspace.trial_store), trials[0].record["spec"]
    entry = entry_for(spec["model"])
    if not is_same_code(entry, spec["hashes"]["code"]):
        log.warning("the code of %s changed after this study, so its scores may not hold for this model", arm.name)
    settings = entry.model.Settings.model_construct(**spec["settings"])
    if entry.model.frozen_encoders(settings) and entry.model.fingerprint(settings) != spec["hashes"].get("outside"):
        raise SentlabError(
            f"the encoder of {arm.name} changed after this study, so it would answer wrongly; run it again"
        )
    info = arm.results.info(arm.corpus)
    will_do = not all_data or info.leave_one_out  # whose trials train on all the data
    kept = [trial for trial in trials if will_do and store.has_weights(trial.record["id"])]
    if kept:
        record = max(kept, key=lambda trial: METRICS[arm.metric].merit(trial.dev_score)).record
        with one_core(entry.model), keeping_random_state(entry.model):
            model = load_model(store.root / record["id"] / MODEL)
        if (job := datasets.jobs.get(record["id"])) and model.frozen_encoders(settings):
            model.task = replace(model.task, encoded=datasets.of(job).encoded)
        training = {"trial": record["id"], "epochs": record["best_epoch"], **record["trained_on"], **record["machine"]}
        training["code"] = record["spec"]["hashes"]["code"]
    else:
        # On all the data there is nothing to stop by, so it runs as long as the arm usually did.
        record = trials[0].record
        epochs = arm.choice.usual_epoch if all_data else record["best_epoch"]
        model, training = train_for(epochs, job_of(arm, datasets), datasets, all_data)
    needs_parser = spec["settings"].get("trees") in (GOLD, PARSED)
    parser = parser_for(arm.corpus, workspace.sources) if needs_parser else None
    return as_classifier(spec["model"], model, info, parser, _provenance(arm, record["spec"]["hashes"], training))


def write_and_load(classifier: Classifier, draft: Path) -> Classifier:
    """Write a model into a draft and read it back, so that one that cannot be loaded never replaces another."""
    classifier.write_into(draft)
    return load_with(
        draft, False, {source: of for part in classifier.parts for source, of in part.model.opened.items()}
    )


def log_saved(classifier: Classifier, out: Path) -> None:
    provenance = classifier.about["provenance"]
    log.info("Saved %s, trained on %s rows, in %s.", provenance["arm"], f"{provenance['training']['rows']:,}", out)
    for family in (part.family for part in classifier.parts if lives_in_the_program(entry_for(part.family))):
        log.warning(
            "%s is defined in your program, so its saved model loads only where it is defined again; "
            "move it to a file and list that under `plugins`, and its code is saved too",
            family,
        )


def _provenance(arm: OwnArm, hashes: Json, training: Json) -> Json:
    study = arm.results.study
    return {
        **{"grid": study.grid, "arm": arm.name, "corpus": arm.corpus, "git_commit": study.git_commit},
        "metric": arm.metric,
        "columns": study.corpora[arm.corpus].get("columns", {}),
        "hashes": hashes,
        "training": training,
        "scores_of_the_arm": {metric: Estimate.of(arm.by_seed(metric)).as_score(metric) for metric in arm.scores[0]},
        "saved_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def classifier_of_job(job: Job, datasets: Datasets) -> Classifier:
    """Return a job's model, trained on all rows outside any study. Held-out folds give its epochs and calibration."""
    epochs, weight, rule = epoch_weight_and_rule(job, datasets)
    model, training = train_for(epochs, job, datasets, all_data=True)
    corpus = job.spec.corpus
    parser = parser_for(corpus, datasets.workspace.sources) if job.spec.settings.get("trees") == PARSED else None
    provenance = {"arm": job.arm, "corpus": corpus, "hashes": job.spec.hashes, "training": training}
    provenance |= {"metric": job.spec.metric, "scores_of_the_arm": {}}
    classifier = as_classifier(job.spec.model, model, recipe_for(corpus).info, parser, provenance)
    return with_rule(calibrated(classifier, weight), rule)
