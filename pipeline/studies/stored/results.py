"""A results folder. Its trials/ holds the study and a copy of every trial but its weights, so it stands alone."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, median_high

import numpy as np
import pyarrow as pa

from ...corpora.corpus import CorpusInfo
from ...forms.base import Form
from ...messages import SentlabError, option, unknown
from ...migrations import current_study
from ...portable.tasks import all_tasks
from ...storage import Json, digest, read_json, read_table
from ...training.outcome import Outcome
from ...user_folders.moving import settle
from ...workspace import Workspace
from ..study import Candidate, Study, StudyRow, winner

INSPECTIONS, PAGE = "inspections.json", "report.html"


def tested_file(corpus: str) -> str:
    return f"{corpus}.test.arrow"


def overlap_file(corpus: str) -> str:
    return f"{corpus}.overlap.json"


@dataclass(frozen=True)
class Choice:
    """What dev chose for a row: per seed, a trial for each fold, and the candidate that each belongs to."""

    by_seed: list[list[Outcome]]
    candidates: list[Candidate]
    choosing_seeds: int | None = None

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for folds in self.by_seed for outcome in folds]

    @property
    def voters(self) -> list[Outcome]:
        """The trials that have a say in choices: all but those of seeds that were added automatically."""
        return [outcome for folds in self.by_seed[: self.choosing_seeds] for outcome in folds]

    @property
    def usual_epoch(self) -> int:
        return median_high(outcome.record["best_epoch"] for outcome in self.voters)

    @property
    def dev_score(self) -> float:
        """The chosen trials' mean dev score, which under cross-validation is taken at their usual best epoch.

        Folds' dev parts are small, and the best of many epochs on one would flatter any model that has epochs.
        """
        if len(self.by_seed[0]) == 1:
            return fmean(outcome.dev_score for outcome in self.voters)
        return fmean(outcome.record["curve"][: self.usual_epoch][-1]["dev_score"] for outcome in self.voters)

    @property
    def commonest_settings(self) -> Json:
        """The settings that were chosen most often; under cross-validation, folds may choose differently."""
        votes = Counter(map(self.candidates.index, self.candidates[: len(self.voters)]))
        return self.candidates[votes.most_common(1)[0][0]].settings

    @property
    def commonest(self) -> list[Outcome]:
        """The trials that have those settings."""
        settings = self.commonest_settings
        return [trial for trial in self.voters if trial.record["spec"]["settings"] == settings]


@dataclass(frozen=True)
class Results:
    """A study's files. While `folder` is only a draft, `destination` is the folder that it is meant for."""

    folder: Path
    destination: Path | None = None

    def __post_init__(self) -> None:
        settle(self.folder)

    @property
    def home(self) -> Path:
        """The folder that the user knows, where imported arms lie."""
        return self.destination or self.folder

    @property
    def has_trials(self) -> bool:
        return (self.folder / "trials" / "study.json").is_file()

    def require_trials(self) -> None:
        if not self.has_trials:
            raise SentlabError(f"{self.folder} holds no trials; name a folder that `sentlab tune` or `dvc repro` wrote")

    @cached_property
    def study(self) -> Study:
        self.require_trials()
        study = Study(**current_study(read_json(self.folder / "trials" / "study.json")))
        tasks = {CorpusInfo(**corpus["info"]).form for corpus in study.corpora.values()}
        if tasks - {task.name for task in all_tasks()}:
            from ...models.plugins import load_plugins  # only now, so that other folders need no plugin

            load_plugins(Workspace.find().plugins)
        return study

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        return {trial: Outcome(self.folder / "trials" / trial) for trial in self.study.trial_ids()}

    def corpus_named(self, name: str | None) -> str:
        corpora = list(self.study.corpora)
        if name is None and len(corpora) > 1:
            raise SentlabError(
                f"{self.folder} has several corpora; pick one with {option('corpus')}: {', '.join(corpora)}"
            )
        if name is not None and name not in corpora:
            raise SentlabError(f"{self.folder}: {unknown('corpus', name, corpora)}")
        return name or corpora[0]

    def classes(self, corpus: str) -> list[str]:
        return self.study.corpora[corpus]["info"]["classes"]

    def info(self, corpus: str) -> CorpusInfo:
        return CorpusInfo(**self.study.corpora[corpus]["info"])

    def form(self, corpus: str) -> Form:
        return self.info(corpus).task_form

    def test_rows(self, corpus: str) -> pa.Table:
        """Return the test rows' `row`, `text`, `label` and `length` in tokens, ordered as every arm's predictions.

        Pairs also have `pair`, and tagged sentences `tokens`.
        """
        return read_table(self.folder / "trials" / tested_file(corpus))

    def test_groups(self, corpus: str) -> np.ndarray | None:
        """Return each test row's group, or None if there are no groups. Only a user's own corpus has them."""
        rows = self.test_rows(corpus)
        return rows["group"].to_numpy() if "group" in rows.column_names else None

    def counted_places(self, corpus: str) -> np.ndarray | None:
        """Return the places of the test rows that scores count, or None if all do. Copies count once, if at all."""
        rows = self.test_rows(corpus)
        return np.flatnonzero(rows["counted"].to_numpy()) if "counted" in rows.column_names else None

    def test_rows_hash(self, corpus: str) -> str:
        rows = self.test_rows(corpus)
        columns = [name for name in ("text", "pair", "label") if name in rows.column_names]
        return digest([self.classes(corpus), rows.select(columns).to_pydict()])

    def overlap(self, corpus: str) -> Json:
        return read_json(self.folder / "trials" / overlap_file(corpus))

    def inspection(self, trial: str) -> Json:
        return read_json(self.folder / "trials" / INSPECTIONS)["trials"].get(trial) or {}

    def choice(self, row: StudyRow) -> Choice:
        winners = [
            winner(contest, lambda trial: self.outcomes[trial].dev_score, row.metric) for contest in row.contests()
        ]
        outcomes = [self.outcomes[trial] for entrant in winners for trial in entrant.trials]
        by_seed = [outcomes[start : start + row.folds] for start in range(0, len(outcomes), row.folds)]
        return Choice(by_seed, [entrant.candidate for entrant in winners for _ in entrant.trials], row.choosing_seeds)
