"""One MLflow run per arm, with the arm's trials folded under it, and one that holds the report."""

import logging
import time
from pathlib import Path

from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..messages import counted
from ..report.findings import findings
from ..report.main_table import trained_on
from ..report.tables import markdown_text
from ..report.wording import interval, mixture, rounded, with_unit
from ..storage import digest
from ..studies.study import Study, StudyRow, assignments
from .experiment import LACKS_FILE, NOTE, Experiment, MetricPoint, curve_points, with_corpus

log = logging.getLogger(__name__)

_PARENT = "mlflow.parentRunId"
_LONGEST_NAME = 250  # that MLflow's tables hold


def log_arms(experiment: Experiment, study: Study, summary: Summary) -> None:
    arms, trials = experiment.runs("arm"), experiment.runs("trial") | experiment.runs("point")
    trained = [row for row in summary.rows if row.trained_on]
    for scores in (row for row in summary.rows if row.members):
        key = digest([scores.corpus, scores.arm, study.trial_ids()])
        if key not in arms or arms[key].info.status != "FINISHED":
            if key in arms:
                experiment.client.delete_run(arms[key].info.run_id)
            _log_ensemble(experiment, key, study, scores)
    # MLflow lists the newest run first, and the list should read like the table.
    for row, scores in reversed(list(zip(study.rows, trained, strict=True))):
        ids = [trial for candidate in row.candidates for trial in candidate.trials]
        key = digest([row.corpus, row.arm, ids])
        if key in arms and arms[key].info.status == "FINISHED":
            run = arms[key].info.run_id
            experiment.rename(arms[key], _title(study, row), with_corpus(_title(study, row), row.arm, row.corpus))
        else:
            if key in arms:
                experiment.client.delete_run(arms[key].info.run_id)
            run = _log_arm(experiment, key, study, row, scores)
        for child in filter(None, map(trials.get, [*ids, *(point.trial for point in row.points)])):
            if child.data.params.get("arm") == row.arm and child.data.tags.get(_PARENT) != run:
                experiment.client.set_tag(child.info.run_id, _PARENT, run)


def _title(study: Study, row: StudyRow) -> str:
    return f"{study.title(row)} ({counted(row.seeds or study.seeds, 'seed')})"


def _log_arm(experiment: Experiment, key: str, study: Study, row: StudyRow, scores: SummaryRow) -> str:
    assert scores.trained_on and scores.parameters and scores.seconds is not None
    score = scores.metrics[row.metric]
    scored = f"{with_unit(score.mean, row.metric)} ({interval(score, row.metric)})"
    headline = f"{scored}, trained on {trained_on(scores, study.corpora[row.corpus])}."
    tags = {
        NOTE: headline,
        "mlflow.source.git.commit": study.git_commit,
        "mlflow.source.name": "sentlab",
    }
    name = with_corpus(_title(study, row), row.arm, row.corpus)
    created_at = time.time()
    run = experiment.create("arm", key, name, tags, created_at)
    metrics = _scores(scores, row.metric) | {
        "seconds": round(scores.seconds, 4),
        "training_rows": scores.trained_on.rows,
        "parameters_trainable": scores.parameters.trainable,
        "parameters_frozen": scores.parameters.frozen,
    }
    identity = {"corpus": row.corpus, "arm": row.arm, "model": row.model, "seeds": scores.seeds}
    curve = curve_points([epoch.as_json() for epoch in scores.curve], row.metric)
    experiment.log(run, _points(metrics) + curve, scores.settings | identity)
    experiment.name_dataset(run, row.corpus, study.corpora[row.corpus]["hash"])
    # So that the list's "Duration" is that of one trial, not of this logging.
    experiment.client.set_terminated(run, end_time=int(1000 * (created_at + scores.seconds)))
    return run


def _log_ensemble(experiment: Experiment, key: str, study: Study, scores: SummaryRow) -> None:
    tags = {"mlflow.source.git.commit": study.git_commit, "mlflow.source.name": "sentlab"}
    name = f"{scores.arm} on {scores.corpus} ({counted(scores.seeds, 'seed')})"
    run = experiment.create("arm", key, name, tags, time.time())
    identity = {"corpus": scores.corpus, "arm": scores.arm, "model": scores.model, "seeds": scores.seeds}
    metrics = _scores(scores, study.metric_on(scores.corpus))
    experiment.log(run, _points(metrics), identity | {"members": mixture(scores.members)})
    experiment.name_dataset(run, scores.corpus, study.corpora[scores.corpus]["hash"])
    experiment.client.set_terminated(run)


def _scores(scores: SummaryRow, metric: str) -> dict[str, float]:
    score, prefix = scores.metrics[metric], "test" if metric == "accuracy" else metric
    of_its_metric = {
        f"{prefix}_low": score.low,
        f"{prefix}_high": score.high,
        f"{prefix}_sd": score.sd,
        "published": scores.published_score(metric),
        f"dev_{metric}": scores.dev_score,
    }
    # MLflow's narrow columns cut long numbers, and long names, off.
    means = {f"test_{name}": rounded(found.mean, name) for name, found in scores.metrics.items()}
    return means | {name: rounded(value, metric) for name, value in of_its_metric.items() if value is not None}


def _points(metrics: dict[str, float]) -> list[MetricPoint]:
    return [MetricPoint(*named) for named in metrics.items()]


def log_points(experiment: Experiment, study: Study) -> None:
    """Log a run for each point of a search. One that was stopped early shows as KILLED."""
    earlier, states = experiment.runs("point"), {"finished": "FINISHED", "stopped": "KILLED", "failed": "FAILED"}
    for row, point in [(of, point) for of in study.rows for point in of.points]:
        if point.trial in earlier:
            if earlier[point.trial].info.status != "RUNNING":
                continue
            experiment.client.delete_run(earlier[point.trial].info.run_id)
        name = " ".join([f"{row.arm} on {row.corpus}", *assignments(point.values)])
        tags = {NOTE: experiment.reason(point.reason or "") if point.state == "failed" else point.reason}
        run = experiment.create("point", point.trial, name, tags, time.time())
        scores = [MetricPoint(f"dev_{row.metric}", point.score_by(row.metric)), *curve_points(point.curve, row.metric)]
        experiment.log(run, scores, point.values | {"corpus": row.corpus, "arm": row.arm, "model": row.model})
        experiment.client.set_terminated(run, states[point.state])


def report_key(study: Study) -> str:
    return digest([[row.arm for row in study.rows], study.trial_ids()])


def log_report(experiment: Experiment, study: Study, summary: Summary, page: Path) -> None:
    """Log the report in one run for each set of arms and trials. Logging it again replaces that run's page."""
    key, earlier = report_key(study), experiment.runs("report")
    title = f"report on {', '.join(study.corpora)}"[:_LONGEST_NAME]
    if key in earlier:
        run = earlier[key].info.run_id
        experiment.rename(earlier[key], "report", title)
    else:
        lines = [f"- {markdown_text(f'{name}: {line}')}" for name in study.corpora for line in findings(summary, name)]
        tags = {NOTE: "\n".join(lines)[:4000], "mlflow.source.git.commit": study.git_commit}
        run = experiment.create("report", key, title, tags | {"mlflow.source.name": "sentlab"}, time.time())
    if not experiment.may_quote:
        log.info("MLflow gets the scores, but not the report, which quotes your rows; SENTLAB_UPLOAD_TEXTS=1 sends it")
    experiment.upload(run, page, again=key in earlier and LACKS_FILE in earlier[key].data.tags)
    experiment.client.set_terminated(run)
