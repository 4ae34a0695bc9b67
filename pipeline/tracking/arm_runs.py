"""One MLflow run per arm, with the arm's trials folded under it, and one that holds the report."""

import logging
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..messages import counted
from ..report.findings import findings
from ..report.main_table import trained_on
from ..report.tables import markdown_text
from ..report.wording import interval, mixture, rounded, with_unit
from ..storage import digest
from ..studies.study import Study
from .experiment import LACKS_FILE, NOTE, Experiment, source_tags
from .names import point_name, with_corpus
from .trial_runs import training_counts

log = logging.getLogger(__name__)

_PARENT = "mlflow.parentRunId"
_LONGEST_NAME = 250  # that MLflow's tables hold
_LINK = re.compile(rb'<a href="[^"]*">(.*?)</a>', re.DOTALL)


def log_arms(experiment: Experiment, study: Study, summary: Summary) -> None:
    arms, trials = experiment.runs("arm"), experiment.runs("trial") | experiment.runs("point")

    def finished_run(scores: SummaryRow, ids: list[str], title: str) -> str:
        key, name = digest([scores.corpus, scores.arm, ids]), with_corpus(title, scores.arm, scores.corpus)
        if earlier := arms.get(key):
            if earlier.info.status == "FINISHED":
                experiment.rename(earlier, title, name)
                return earlier.info.run_id
            experiment.client.delete_run(earlier.info.run_id)
        return _log_arm(experiment, key, name, study, scores)

    for scores in (row for row in summary.rows if row.members):
        finished_run(scores, study.trial_ids(), f"{scores.arm} on {scores.corpus} ({counted(scores.seeds, 'seed')})")
    trained = [row for row in summary.rows if row.trained_on]
    # MLflow lists the newest run first, and the list should read like the table.
    for row, scores in reversed(list(zip(study.rows, trained, strict=True))):
        run = finished_run(scores, row.trials, f"{study.title(row)} ({counted(row.seeds or study.seeds, 'seed')})")
        for child in filter(None, map(trials.get, [*row.trials, *(point.trial for point in row.points)])):
            if child.data.params.get("arm") == row.arm and child.data.tags.get(_PARENT) != run:
                experiment.client.set_tag(child.info.run_id, _PARENT, run)


def _log_arm(experiment: Experiment, key: str, name: str, study: Study, scores: SummaryRow) -> str:
    corpus, metric, created_at = study.corpora[scores.corpus], study.metric_on(scores.corpus), time.time()
    tags, metrics = source_tags(study.git_commit), _scores(scores, metric)
    params = scores.settings | scores.model_dump(include={"corpus", "arm", "model", "seeds"})
    if scores.members:
        params["members"] = mixture(scores.members)
    else:
        assert scores.trained_on and scores.parameters and scores.seconds is not None
        score = scores.metrics[metric]
        scored = f"{with_unit(score.mean, metric)} ({interval(score, metric)})"
        tags[NOTE] = f"{scored}, trained on {trained_on(scores, corpus)}."
        metrics |= {
            "seconds": round(scores.seconds, 4),
            **training_counts(scores.trained_on),
            "parameters_trainable": scores.parameters.trainable,
            "parameters_frozen": scores.parameters.frozen,
        }
    run = experiment.create("arm", key, name, tags, created_at)
    experiment.log(run, params, metrics, [epoch.as_json() for epoch in scores.curve], metric)
    experiment.name_dataset(run, scores.corpus, corpus["hash"])
    # So that the list's "Duration" is that of one trial, not of this logging.
    experiment.client.set_terminated(run, end_time=int(1000 * (created_at + (scores.seconds or 0))))
    return run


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


def log_points(experiment: Experiment, study: Study) -> None:
    """Log a run for each point of a search. One that was stopped early shows as KILLED."""
    earlier, states = experiment.runs("point"), {"finished": "FINISHED", "stopped": "KILLED", "failed": "FAILED"}
    for row, point in [(of, point) for of in study.rows for point in of.points]:
        if point.trial in earlier:
            if earlier[point.trial].info.status != "RUNNING":
                continue
            experiment.client.delete_run(earlier[point.trial].info.run_id)
        name = point_name(point.values, row.arm, row.corpus)
        tags = {NOTE: experiment.reason(point.reason or "") if point.state == "failed" else point.reason}
        run = experiment.create("point", point.trial, name, tags, time.time())
        params = point.values | {"corpus": row.corpus, "arm": row.arm, "model": row.model}
        experiment.log(run, params, {f"dev_{row.metric}": point.score_by(row.metric)}, point.curve, row.metric)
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
        tags = {NOTE: "\n".join(lines)[:4000]} | source_tags(study.git_commit)
        run = experiment.create("report", key, title, tags, time.time())
    if not experiment.may_quote:
        log.info("MLflow gets the scores, but not the report, which quotes your rows; SENTLAB_UPLOAD_TEXTS=1 sends it")
    with TemporaryDirectory() as folder:
        # MLflow shows the page in a frame of its own, from which no link leads anywhere.
        (copy := Path(folder, page.name)).write_bytes(_LINK.sub(rb"\1", page.read_bytes()))
        experiment.upload(run, copy, again=key in earlier and LACKS_FILE in earlier[key].data.tags)
    experiment.client.set_terminated(run)
