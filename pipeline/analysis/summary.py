"""summary.json: per arm, the settings chosen on dev and their test scores; which arms differ; and why."""

from collections import Counter
from itertools import combinations
from statistics import fmean

from sentlab.pipeline.analysis.arms import Arm, TrainedArm, arms_on
from sentlab.pipeline.analysis.attribution import attributions
from sentlab.pipeline.analysis.comparison import Comparison, corrected, what_would_settle
from sentlab.pipeline.analysis.intervals import ALPHA, Estimate
from sentlab.pipeline.analysis.searches import describe_search
from sentlab.pipeline.analysis.selection import overstatements
from sentlab.pipeline.storage import Json
from sentlab.pipeline.studies.results import Choice, Results
from sentlab.pipeline.training.outcome import Outcome


def summarise(results: Results) -> Json:
    study = results.study
    machines = [outcome.record["machine"] for outcome in results.outcomes.values()]
    summary: Json = {
        **study.model_dump(include={"grid", "description", "metric", "git_commit", "failures"}),
        **study.model_dump(include={"corpora", "vectors", "trees"}),
        "machines": [machine for index, machine in enumerate(machines) if machines.index(machine) == index],
        "searches": [describe_search(row) for row in study.rows if row.search],
        **{part: [] for part in ("rows", "pairs", "attribution", "selection")},
    }
    for corpus in study.corpora:
        arms = arms_on(results, corpus)
        trained = [arm for arm in arms if isinstance(arm, TrainedArm)]
        standings = _standings(arms, max(trained, key=lambda arm: round(arm.choice.dev_score, 12)), study.metric)
        summary["rows"] += [_row(arm) | {"against_best": standings.get(arm.name)} for arm in arms]
        pairs = corrected([Comparison.of(a, b, study.metric) for a, b in combinations(arms, 2)])
        summary["pairs"] += [{"corpus": corpus} | pair for pair in pairs]
        summary["attribution"] += attributions(trained, study.metric)
        summary["selection"] += overstatements(trained, study.metric)
    return summary


def _standings(arms: list[Arm], best: TrainedArm, metric: str) -> dict[str, Json]:
    """Every other arm against the best. Dev names the best: named by test, it would lead by its own good luck.

    Under cross-validation, dev rows are other folds' test rows, so there the correction is over every pair.
    """
    comparisons = [Comparison.of(arm, best, metric) for arm in arms if arm is not best]
    others = combinations([arm for arm in arms if arm is not best and best.row.folds > 1], 2)
    family = corrected(comparisons + [Comparison.of(a, b, metric) for a, b in others])
    level = ALPHA / max(1, sum(not judged["winner"] for judged in family))  # Holm's, for the next to be settled
    return {
        comparison.a: judged
        | (what_would_settle(comparison.estimate, level) if comparison.seeds_known and not judged["winner"] else {})
        for comparison, judged in zip(comparisons, family, strict=False)
    }


def _row(arm: Arm) -> Json:
    metrics = {
        metric: Estimate.of(arm.by_seed(metric)).as_fraction() | {"by_seed": [s.value for s in arm.by_seed(metric)]}
        for metric in arm.scores[0]
    }
    common = {"corpus": arm.corpus, "arm": arm.name, "seeds": len(arm.scores), "metrics": metrics}
    if isinstance(arm, TrainedArm):
        return common | _training(arm)
    nothing: Json = {"settings": {}, "levels": {}, "changed": {}, "published": None, "tuning": [], "curve": []}
    return common | {"model": "imported", "trained_on": None} | nothing


def _training(arm: TrainedArm) -> Json:
    row, choice = arm.row, arm.choice
    records = [outcome.record for outcome in choice.outcomes]
    wins = Counter(map(row.candidates.index, choice.candidates))
    return {
        **row.model_dump(include={"model", "folds", "levels", "changed", "published"}),
        "settings": choice.commonest_settings,
        "dev_score": choice.dev_score,
        "tuning": [
            {
                "values": {key: candidate.settings[key] for key in row.tuned},
                "dev_score": _dev_score([arm.results.outcomes[trial] for trial in candidate.trials]),
                "chosen": wins[index] / len(records),
            }
            for index, candidate in enumerate(row.candidates)
            if row.tuned
        ],
        "trained_on": records[0]["trained_on"],
        "parameters": records[0]["parameters"],
        "seconds": _training_seconds(records),
        "curve": _mean_curve(choice),
        "trials": [record["id"] for record in records],
    }


def _training_seconds(records: list[Json]) -> float:
    """Epochs times the lower quartile of their times, since a worker's first epochs also import and compile."""
    epochs = sorted(epoch["seconds"] for record in records for epoch in record["curve"])
    return len(epochs) / len(records) * epochs[len(epochs) // 4]


def _dev_score(outcomes: list[Outcome]) -> float:
    return fmean(outcome.dev_score for outcome in outcomes)


def _mean_curve(choice: Choice) -> list[Json]:
    """Only epochs that every trial reached: later ones would average the trials that happened to go well."""
    epochs = zip(*(outcome.record["curve"] for outcome in choice.outcomes), strict=False)
    return [
        {
            "epoch": trials[0]["epoch"],
            "dev_score": fmean(trial["dev_score"] for trial in trials),
            "train_loss": None if trials[0]["train_loss"] is None else fmean(trial["train_loss"] for trial in trials),
        }
        for trials in epochs
    ]
