"""An arm's test predictions and scores for every seed, whether sentlab trained it or they were imported."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..forms.base import Form
from ..forms.predictions import Predictions
from ..messages import SentlabError, unknown
from ..metrics.metric import METRICS
from ..metrics.scores import Score
from ..storage import read_json, read_table
from ..studies.stored.results import Choice, Results
from ..studies.study import StudyRow
from ..training.scores import node_scores, pooled_predictions
from ..user_folders.moving import settle
from .choosing.blending import Blend
from .choosing.held_out import HeldOut

IMPORTED = "imported"  # the folder of such arms, in a results folder


@dataclass(frozen=True, eq=False)
class ScoredArm:
    name: str
    corpus: str
    results: Results

    @property
    def has_no_randomness(self) -> bool:
        """If so, it has no seed noise, even if it was run once."""
        return bool(self.results.info(self.corpus).leave_one_out)

    @property
    def predictions(self) -> list[Predictions]:
        raise NotImplementedError

    @property
    def vocabularies(self) -> set[str]:
        """For a language model, the hashes of its trials' vocabularies."""
        return set()

    @cached_property
    def form(self) -> Form:
        return self.results.form(self.corpus)

    @property
    def metric(self) -> str:
        """The metric that dev chose by."""
        return self.results.study.metric_on(self.corpus)

    @cached_property
    def scores(self) -> list[dict[str, Score]]:
        return list(map(self.scored, self.predictions))

    def scored(self, found: Predictions) -> dict[str, Score]:
        """Score answers to all the test rows. A set of copies counts once, and a group is one draw."""
        places, groups = self.results.counted_places(self.corpus), self.results.test_groups(self.corpus)
        if places is not None:
            found, groups = found.take(places), None if groups is None else groups[places]
        return {metric: score.by_group(groups) for metric, score in self.form.scores(found).items()}

    def draws(self, rows: np.ndarray) -> np.ndarray:
        """Return the unit that each of these corpus rows is resampled in: its group, or the row if there are none."""
        groups = self.results.test_groups(self.corpus)
        return rows if groups is None else groups[np.searchsorted(self.predictions[0].rows, rows)]

    def by_seed(self, metric: str) -> list[Score]:
        if metric not in self.scores[0]:
            raise SentlabError(f"arm {self.name!r} on {self.corpus}: {unknown('metric', metric, self.scores[0])}")
        return [seed[metric] for seed in self.scores]


@dataclass(frozen=True, eq=False)
class TrainedArm(ScoredArm):
    row: StudyRow

    @cached_property
    def choice(self) -> Choice:
        return self.results.choice(self.row)

    @property
    def dev_score(self) -> float:
        return self.choice.dev_score

    @property
    def vocabularies(self) -> set[str]:
        return {trial.record["vocabulary"]["hash"] for trial in self.choice.outcomes if "vocabulary" in trial.record}

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut.of(self.choice)

    @cached_property
    def blend(self) -> Blend:
        """The arm alone, whose one weight calibrates it."""
        return Blend([self.held_out], self.metric)

    @cached_property
    def predictions(self) -> list[Predictions]:
        return list(map(pooled_predictions, self.choice.by_seed))

    @cached_property
    def scores(self) -> list[dict[str, Score]]:
        groups = self.results.test_groups(self.corpus)
        return [
            self.scored(found) | {metric: score.by_group(groups) for metric, score in node_scores(folds).items()}
            for found, folds in zip(self.predictions, self.choice.by_seed, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class EnsembleArm(ScoredArm):
    """Trained arms whose predictions are combined, with weights from dev."""

    members: list[TrainedArm]

    @cached_property
    def blend(self) -> Blend:
        return Blend([member.held_out for member in self.members], self.metric)

    @property
    def shares(self) -> dict[str, float]:
        """The members that have a say, and how much."""
        return {arm.name: share for arm, share in zip(self.members, self.blend.shares, strict=True) if share}

    @property
    def held_out(self) -> HeldOut:
        return self.blend.held_out

    @cached_property
    def dev_score(self) -> float:
        return self.held_out.dev_score(self.metric)

    @cached_property
    def predictions(self) -> list[Predictions]:
        return self.held_out.by_seed()


# An arm that sentlab made, and so has dev scores and can be saved.
OwnArm = TrainedArm | EnsembleArm


@dataclass(frozen=True, eq=False)
class ImportedArm(ScoredArm):
    answers: list[Predictions]
    fixed: bool = False

    @property
    def has_no_randomness(self) -> bool:
        return self.fixed

    @property
    def predictions(self) -> list[Predictions]:
        return self.answers


def own_arms(results: Results, corpus: str) -> list[OwnArm]:
    trained = {row.arm: TrainedArm(row.arm, corpus, results, row) for row in results.study.rows if row.corpus == corpus}
    ensembles = (ensemble for ensemble in results.study.ensembles if ensemble.corpus == corpus)
    return [
        *trained.values(),
        *(EnsembleArm(e.arm, corpus, results, [trained[m] for m in e.members]) for e in ensembles),
    ]


def best_on_dev(arms: Sequence[OwnArm]) -> OwnArm:
    """Return the arm with the best dev score. The first wins a tie, and an ensemble must have two members to win."""
    able = [arm for arm in arms if isinstance(arm, TrainedArm) or len(arm.shares) > 1]
    if favourite := next((arm for arm in able if arm.name == arm.results.study.favourite), None):
        able = _as_good_as(favourite, able)
    return max(able, key=lambda arm: METRICS[arm.metric].merit(round(arm.dev_score, 12)))


def _as_good_as(favourite: OwnArm, arms: list[OwnArm]) -> list[OwnArm]:
    """Return the arms that lead it by about two standard errors or, if none does, those that give its very answers.

    The baseline is never among them, since on a few rows it often leads by chance.
    """
    merit, dev = METRICS[favourite.metric].merit, favourite.held_out.dev[0]
    to_beat = merit(favourite.dev_score) + len(dev.rows) ** -0.5
    arms = [arm for arm in arms if arm.name != "majority"]
    ahead = [arm for arm in arms if merit(arm.dev_score) > to_beat]
    return ahead or [arm for arm in arms if np.array_equal(arm.held_out.dev[0].probabilities, dev.probabilities)]


def _imported_arms(results: Results, corpus: str) -> Iterator[ImportedArm]:
    for folder in (results.home / IMPORTED / corpus).glob("[!.]*"):
        settle(folder)
    for path in sorted((results.home / IMPORTED / corpus).glob("[!.]*/arm.json")):
        about, tested = read_json(path), results.test_rows(corpus)
        if about["test_rows"] != results.test_rows_hash(corpus):
            raise SentlabError(f"{path.parent} was made for other test rows; delete it, and import it again")
        form, seeds = results.form(corpus), read_table(path.with_name("predicted.arrow"))["by_seed"]
        rows, labels = tested["row"].to_numpy(), form.targets(tested["label"])
        answers = (form.targets(pa.chunked_array([seed.values.cast(form.column_type)])) for seed in seeds)
        given = [form.given(rows, labels, seed) for seed in answers]
        yield ImportedArm(path.parent.name, corpus, results, given, about["fixed"])


def arms_on(results: Results, corpus: str) -> list[ScoredArm]:
    trained, imported = own_arms(results, corpus), list(_imported_arms(results, corpus))
    if twice := {arm.name for arm in trained} & {arm.name for arm in imported}:
        raise SentlabError(f"{min(twice)!r} is both trained and imported; rename its folder in {results.home}/imported")
    return [*trained, *imported]


def find_arm(results: Results, corpus: str, name: str) -> ScoredArm:
    arms = {arm.name: arm for arm in arms_on(results, corpus)}
    for failure in results.study.failures:
        if (failure.corpus, failure.arm) == (corpus, name):
            raise SentlabError(f"arm {name!r} has no scores, since {failure.trial} failed: {failure.reason}")
    if name not in arms:
        raise SentlabError(f"{results.folder}, {corpus}: {unknown('arm', name, arms)}")
    return arms[name]
