"""summary.json: per arm, the settings chosen on dev and their test scores over seeds."""

from collections import Counter
from statistics import fmean, median

from pipeline.analysis.intervals import Estimate
from pipeline.storage import Json
from pipeline.sweep.results import Choice, Results
from pipeline.sweep.study import Row
from pipeline.training.outcome import Outcome
from pipeline.training.scores import scores_on_test


def summarise(results: Results) -> Json:
    study = results.study
    rows = [_row(row, results) for row in study.rows]
    machines = [outcome.record["machine"] for outcome in results.outcomes.values()]
    return {
        "grid": study.grid,
        "description": study.description,
        "git_commit": study.git_commit,
        "corpora": study.corpora,
        "vectors": study.vectors,
        "machines": [machine for index, machine in enumerate(machines) if machines.index(machine) == index],
        "rows": rows,
    }


def _row(row: Row, results: Results) -> Json:
    choice = results.choice(row)
    scores = [scores_on_test(folds) for folds in choice.by_seed]
    records = [outcome.record for outcome in choice.outcomes]
    wins = Counter(row.candidates.index(candidate) for candidate in choice.candidates)
    return {
        **row.model_dump(include={"corpus", "arm", "model", "folds", "levels", "changed", "published"}),
        "settings": row.candidates[wins.most_common(1)[0][0]].settings,
        "seeds": len(scores),
        "metrics": {
            metric: {
                **Estimate.of([seed[metric] for seed in scores]).as_fraction(),
                "by_seed": [seed[metric].value for seed in scores],
            }
            for metric in scores[0]
        },
        "dev_accuracy": _dev_accuracy(choice.outcomes),
        "tuning": [
            {
                "values": {key: candidate.settings[key] for key in row.tuned},
                "dev_accuracy": _dev_accuracy([results.outcomes[trial] for trial in candidate.trials]),
                "chosen": wins[index] / len(records),
            }
            for index, candidate in enumerate(row.candidates)
            if row.tuned
        ],
        "trained_on": records[0]["trained_on"],
        "parameters": records[0]["parameters"],
        # The median, since a worker's first trial also compiles or loads the kernels.
        "seconds": median(record["seconds"] for record in records),
        "curve": _mean_curve(choice),
        "trials": [record["id"] for record in records],
    }


def _dev_accuracy(outcomes: list[Outcome]) -> float:
    return fmean(outcome.dev_accuracy for outcome in outcomes)


def _mean_curve(choice: Choice) -> list[Json]:
    """Only epochs that every trial reached: later ones would average the trials that happened to go well."""
    epochs = zip(*(outcome.record["curve"] for outcome in choice.outcomes), strict=False)
    return [
        {
            "epoch": trials[0]["epoch"],
            "dev_accuracy": fmean(trial["dev_accuracy"] for trial in trials),
            "train_loss": None if trials[0]["train_loss"] is None else fmean(trial["train_loss"] for trial in trials),
        }
        for trials in epochs
    ]
