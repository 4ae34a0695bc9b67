"""From a user's files to a saved model, through the same steps as any study."""

from dataclasses import replace
from pathlib import Path

from ..analysis.arms import best_on_dev, own_arms
from ..analysis.assessment import Assessment
from ..analysis.summary import Summary
from ..catalog.recipes import recipe_for
from ..identity.spec import TrialSpec
from ..progress import long_step
from ..report.files import draft_report
from ..report.wording import points
from ..runners.request import Request
from ..runners.sweep import require_every_trial, train, train_into
from ..saved_models.classifier import Classifier
from ..saved_models.folder import SAVED_MODEL
from ..saved_models.packing import with_rule
from ..storage import Json
from ..studies.plan import plan_study
from ..studies.preparing.datasets import Datasets
from ..studies.preparing.preparation import prepare
from ..studies.stored.journal import one_sweep_at_a_time
from ..studies.stored.layouts import RESULTS
from ..studies.stored.results import Results
from ..studies.study import Dropped
from ..tracking.view import log_study
from ..user_files.files import OwnFiles
from ..user_folders.manifest import MODEL
from ..user_folders.privacy import as_private_as
from ..user_folders.writing import rewriting
from ..workspace import Workspace
from .assessing import assess
from .expecting import Expectation
from .folder import note_files
from .plans.planning import Choices, FitDesign, design_fit
from .retraining import first_job
from .saving import classifier_of, classifier_of_job, log_saved, write_and_load

FITTED = replace(RESULTS, model=SAVED_MODEL)
# With one model, one fold in so many is held out to find its best epoch and to calibrate it.
_EPOCH_FOLDS = 10


def run_fit(
    files: OwnFiles, choices: Choices, workspace: Workspace, request: Request, folder: Path, command: str
) -> tuple[Summary, Classifier, Assessment]:
    """Run the study, and write its report and its winner into `folder`. The caller checks the summary's `failures`."""
    with as_private_as(files.every_file(), workspace.state):
        planned = design_fit(files, choices, workspace, request)
        with one_sweep_at_a_time(workspace):
            with rewriting(folder, FITTED, keep_earlier=True) as draft:
                drafted = Results(draft.folder, folder.absolute())
                folders = prepare(planned.design, workspace)
                train_into(drafted, planned.design, folders, workspace, request, command)
                datasets = Datasets(workspace, plan_study(planned.design, folders, None).jobs)
                model, assessment = _draft_the_winner(drafted, planned, datasets)
                summary = draft_report(drafted, draft.folder, workspace.prepared)
            log_saved(model, folder / MODEL)
            log_study(Results(drafted.home), workspace, summary)
    return summary, replace(model, folder=drafted.home / MODEL), assessment


def _draft_the_winner(drafted: Results, planned: FitDesign, datasets: Datasets) -> tuple[Classifier, Assessment]:
    """Write the winner and its assessment. Return it as it is read back."""
    (corpus,), planner = planned.design.corpora, planned.planner
    note_files(drafted, corpus, planned.files)
    arms, own = own_arms(drafted, corpus), recipe_for(corpus).own
    assert own
    winner = best_on_dev(arms)
    trained = classifier_of(winner, datasets, all_data=planner.retrains_on_all_rows)
    notes = [*(_why_dropped(arm, winner.metric) for arm in drafted.study.dropped), *planner.notes]
    # Unlike its saved copy, `trained` still has the test rows' vectors.
    expected = Expectation(arms, winner, trained, own, datasets, planner.retrains_on_all_rows)
    trained = with_rule(trained, expected.rule_of_more_rows)
    expected = replace(expected, model=trained)
    with long_step(f"assessing {winner.name}"):
        assessment = assess(
            planner.reviewer(expected, planner.choices.repeats_a_recipe), notes, planner.choices.precision
        )
    scores = {
        metric: score.as_json() for metric, score in (expected.scores | {winner.metric: assessment.score}).items()
    }
    facts = assessment.model_dump(include={"with_repeats", "baseline", "sample"}) | {"scores": scores}
    facts["out_of_scope_tested"] = assessment.out_of_scope_tested
    asked: Json = {"precision": planner.choices.precision, "group": planned.files.group, "time": planned.files.time}
    if own.named:
        asked["classes"] = own.named.descriptions
    asked = {name: value for name, value in asked.items() if value}  # for `--like` to ask again
    provenance = trained.about["provenance"] | {"expected": facts, "asked": asked}
    if not assessment.has_score:  # nor anything to calibrate on
        provenance |= {"expected": {}, "scores_of_the_arm": {}}
        trained = replace(trained, weights=(), about=trained.about | {"rule": winner.form.rule_without_rows()})
    about = trained.about | {"provenance": provenance}
    if (declining := assessment.declining) and declining.min_confidence is not None:
        about |= declining.model_dump(include={"min_confidence", "precision"})
    return write_and_load(replace(trained, about=about), drafted.folder / MODEL), assessment


def _why_dropped(dropped: Dropped, metric: str) -> str:
    return f"{dropped.arm} was given up early, since it was {points(dropped.gap, metric)} behind {dropped.behind}."


def train_one(files: OwnFiles, choices: Choices, workspace: Workspace, seed: int) -> Classifier:
    """Return the one model that `choices` names, trained with no comparison and no report."""
    files = files.model_copy(update={"folds": _EPOCH_FOLDS})
    choices = replace(choices, class_weights=bool(choices.class_weights))
    job = first_job(design_fit(files, choices, workspace, held_out=False).design, workspace)
    return classifier_of_job(
        replace(job, spec=TrialSpec(**job.spec.model_dump() | {"seed": seed})), Datasets(workspace)
    )


def train_the_best(files: OwnFiles, choices: Choices, workspace: Workspace, request: Request) -> Classifier:
    """Return the model that `run_fit` would save, with no assessment and no report."""
    design, results = design_fit(files, choices, workspace).design, Results(workspace.state / "results")
    require_every_trial(train(design, prepare(design, workspace), workspace, request, results, "").failures)
    return classifier_of(best_on_dev(own_arms(results, design.corpora[0])), Datasets(workspace), all_data=True)
