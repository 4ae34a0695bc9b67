"""A results folder. Its trials/ holds the study and a copy of every trial but its weights, so it stands alone."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pipeline.errors import SentlabError
from pipeline.storage import atomic_folder, read_json, write_json
from pipeline.sweep.store import TrialStore
from pipeline.sweep.study import Candidate, Row, Study, winner
from pipeline.training.outcome import MODEL, Outcome


@dataclass(frozen=True)
class Choice:
    """What dev chose for a row: per seed, a trial for each fold, and the candidate that each belongs to."""

    by_seed: list[list[Outcome]]
    candidates: list[Candidate]

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for folds in self.by_seed for outcome in folds]


@dataclass(frozen=True)
class Results:
    folder: Path

    def write(self, study: Study, store: TrialStore) -> None:
        with atomic_folder(self.folder / "trials") as scratch:
            for trial in study.trial_ids():
                shutil.copytree(store.outcome(trial).folder, scratch / trial, ignore=shutil.ignore_patterns(MODEL))
            write_json(scratch / "study.json", study.model_dump())

    @cached_property
    def study(self) -> Study:
        path = self.folder / "trials" / "study.json"
        if not path.is_file():
            raise SentlabError(f"{self.folder} holds no trials; name a folder that `sentlab tune` or `dvc repro` wrote")
        return Study(**read_json(path))

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        return {trial: Outcome(self.folder / "trials" / trial) for trial in self.study.trial_ids()}

    def choice(self, row: Row) -> Choice:
        winners = [winner(contest, lambda trial: self.outcomes[trial].dev_accuracy) for contest in row.contests()]
        outcomes = [self.outcomes[trial] for entrant in winners for trial in entrant.trials]
        by_seed = [outcomes[start : start + row.folds] for start in range(0, len(outcomes), row.folds)]
        return Choice(by_seed, [entrant.candidate for entrant in winners for _ in entrant.trials])
