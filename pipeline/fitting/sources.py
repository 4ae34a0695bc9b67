"""Where the answers of kernel ridge regression come from: its blocks of features, each column, and the names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..analysis.arms import OwnArm, TrainedArm
from ..analysis.assessment import ColumnGain
from ..corpora.corpus import Corpus
from ..corpora.splits import NO_ROWS, Split, one_of_each_set
from ..identity.spec import TrialSpec
from ..messages import counted, option
from ..metrics.metric import METRICS
from ..metrics.scores import Score
from ..models.few_shot.contrastive import CLEARLY_WORSE, NOTHING_TO_GAIN, TOO_FEW_ROWS
from ..models.few_shot.few_shot import CONTRADICTED, MEANINGLESS, FewShot
from ..models.registry import entry_for
from ..models.ridge.kernel_ridge import KernelRidge, RidgeSettings
from ..portable.ridge.blocks import CLUSTERS, COLUMNS, JOINT, NAMES, NEIGHBOURS, TUNED, WORDS
from ..randomness import stream
from ..saved_models.scoring import judge
from ..studies.preparing.datasets import Datasets
from .retraining import can_learn_from, fitting, job_of

_MOST_ROWS, _SMALLEST_SHARE = 1500, 0.005
_TITLES = {WORDS: "tf-idf", COLUMNS: "the other columns", JOINT: "all columns jointly", TUNED: "the tuned encoder"}
_TITLES |= {NAMES: "the classes' names", CLUSTERS: "the unlabelled rows", NEIGHBOURS: "the unlabelled rows"}
_WHY_NO_NAMES = {MEANINGLESS: "they say nothing of the texts", CONTRADICTED: "your labelled rows speak against them"}
_WHY_NOT_TUNED = {
    TOO_FEW_ROWS: "the rows are too few",
    NOTHING_TO_GAIN: "hardly any held-out row was wrong without that",
    CLEARLY_WORSE: "tuning did clearly worse on held-out rows",
}


def block_shares(winner: OwnArm) -> dict[str, float]:
    """Return the say that the words, each encoder and the other columns have, the largest first."""
    if not isinstance(winner, TrainedArm) or not _is_ridge(winner):
        return {}
    record, shares = winner.choice.commonest[0].record, Counter[str]()
    sources = KernelRidge.frozen_encoders(RidgeSettings.model_construct(**record["spec"]["settings"]))
    for name, block in record["trained_on"]["blocks"].items():
        kind, *numbers = name.split(".")
        shares[_TITLES.get(kind) or Path(sources[int(numbers[0])][0]).name] += block["share"]
    return {title: share for title, share in shares.most_common() if share >= _SMALLEST_SHARE}


def _is_ridge(arm: TrainedArm) -> bool:
    return issubclass(entry_for(arm.row.model).model, KernelRidge)


def count_lone_rows(winner: OwnArm) -> int:
    if not isinstance(winner, TrainedArm):
        return 0
    return winner.choice.commonest[0].record["trained_on"].get("lone_rows", 0)


def notes_on_few_labels(winner: OwnArm, arms: list[OwnArm], corpus: Corpus) -> Iterator[str]:
    """Say what a model for few labels did without, and what its score does not cover."""
    if not isinstance(winner, TrainedArm) or not issubclass(entry_for(winner.row.model).model, FewShot):
        return
    record, info = winner.choice.commonest[0].record, corpus.info
    used, given = record["trained_on"], len(corpus.unlabelled_texts)
    if why := _WHY_NO_NAMES.get(used["names"]):
        yield f"The classes' names were not used, since {why}. {option('classes')} takes descriptions of them."
    if used["unlabelled"] < given and record["spec"]["settings"]["unlabelled"]:
        why = "more would add little" if used["unlabelled"] else "they would add nothing to these labels"
        yield f"It learnt from {used['unlabelled']:,} of the {counted(given, 'unlabelled row')}, since {why}."
    for arm in (arm for arm in arms if isinstance(arm, TrainedArm)):
        if why := _WHY_NOT_TUNED.get(arm.choice.commonest[0].record["trained_on"].get("why_not_tuned")):
            yield f"The encoder was left untuned, since {why}."
    if info.is_cross_validated and used["unlabelled"] and not corpus.picked.any():
        yield "The score is for texts whose classes are as common as they are among your labelled rows."


def column_gains(winner: OwnArm, datasets: Datasets) -> Iterator[ColumnGain]:
    """Train again without each column, and compare the held-out answers to some training rows. No test file is read."""
    arm = next(filter(_is_ridge, [winner] if isinstance(winner, TrainedArm) else winner.members), None)
    if not arm or not arm.results.info(arm.corpus).inputs or not entry_for(arm.row.model).model.reads_columns:
        return
    job = job_of(arm, datasets)
    corpus, unread = datasets.of(job).corpus, job.spec.settings["without"]
    columns = [column for column in corpus.info.inputs if column.name not in unread]
    rows = np.sort(stream(0, "rows for columns").permutation(one_of_each_set(corpus, corpus.final_rows()))[:_MOST_ROWS])
    if len(columns) < 2 or not can_learn_from(corpus.targets[rows], arm.form):
        return

    def score(*without: str) -> Score:
        settings = job.spec.settings | {"without": [*unread, *without]}
        settings |= {"class_weights": "none"} if "class_weights" in settings else {}
        spec = TrialSpec(**job.spec.model_dump() | {"settings": settings})
        with fitting(replace(job, spec=spec), datasets, Split(rows, NO_ROWS, NO_ROWS)) as fit:
            fit.model.train_epoch(fit.train, 1)
            answers = arm.form.held_out_answers(rows, fit.train.labels, fit.model.held_out(fit.train), arm.metric)
        return arm.form.score(answers, arm.metric)

    with_all, merit = score(), METRICS[arm.metric].merit
    for name, kind in columns:
        gap = judge(("with", "without"), with_all, score(name), arm.metric, corpus.groups[rows])
        low, high = sorted((merit(gap.low), merit(gap.high)))
        yield ColumnGain(column=name, kind=kind, gain=merit(gap.difference), low=low, high=high, rows=len(rows))
