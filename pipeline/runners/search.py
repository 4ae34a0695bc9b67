"""Search an arm's settings on dev: Optuna proposes, and ASHA stops weak trials.

Points are kept apart from the trial store, so that a stopped trial can never pass for a whole one.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..checking import checked
from ..identity.spec import TrialSpec
from ..messages import SentlabError
from ..metrics.metric import METRICS
from ..models.registry import entry_for
from ..randomness import stream
from ..seals import discard, remember, remembered
from ..storage import Json, digest
from ..studies.listener import Listener
from ..studies.plan import Job
from ..studies.space import SEARCH_SEED, Point, Range, Search
from ..studies.study import StudyRow, assignments

# If so many random draws find no new point, the space holds no more.
_RANDOM_DRAWS = 5000
_RANDOM_POINTS_FIRST = 8


@dataclass
class ArmSearch(Listener):
    """The search for one arm. `base` is the row's first job, and the searched settings replace its own."""

    row: StudyRow
    search: Search
    base: Job
    root: Path
    asked: dict[str, Json] = field(default_factory=dict)  # values, by trial id
    ran_dry: bool = False
    trouble: str | None = None

    @cached_property
    def folder(self) -> Path:
        # The budget is left out, so that raising it goes on with the same search.
        return self.root / digest([self.base.spec.id, self.search.model_dump()["space"]])

    @cached_property
    def points(self) -> list[Point]:
        points = []
        for path in sorted(self.folder.glob("[0-9]*.json")):
            if kept := remembered(path):
                points.append(Point(**kept))
            else:
                discard(path)
        return points[: self.search.budget]

    @property
    def left(self) -> int:
        return 0 if (self.folder / "exhausted").exists() else self.search.budget - len(self.points)

    def winner(self) -> Point | None:
        finished = [point for point in self.points if point.state == "finished"]
        return max(finished, key=self._merit, default=None)

    def _merit(self, point: Point) -> float:
        """Return a point's dev score with the sign that makes more of it better, as Optuna and ASHA are told it."""
        return METRICS[self.row.metric].merit(point.score_by(self.row.metric))

    @cached_property
    def optuna(self) -> Any:
        import optuna
        from ray.tune.search.optuna import OptunaSearch

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        # Seeded by its progress, or a resumed search would propose its first points again.
        sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_POINTS_FIRST, seed=len(self.points))
        space = {key: self._distribution(key, optuna.distributions) for key in self.search.space}
        searcher = OptunaSearch(space, metric="dev", mode="max", sampler=sampler)
        for point in self.points:
            searcher.add_evaluated_point(self._as_optunas(point.values), self._merit(point))
        return searcher

    def _as_optunas(self, values: Json) -> Json:
        return values | {key: of.index(values[key]) for key, of in self.search.space.items() if isinstance(of, list)}

    def _distribution(self, key: str, kinds: Any) -> Any:
        """Return what Optuna draws from. A listed value may itself be a list, so Optuna picks its place."""
        of = self.search.space[key]
        if not isinstance(of, Range):
            return kinds.CategoricalDistribution(range(len(of)))
        return (kinds.IntDistribution if self._is_whole(key) else kinds.FloatDistribution)(of.low, of.high, log=of.log)

    def scheduler(self) -> Any:
        """Return ASHA, which stops the weaker half at epochs 1, 2, 4 and so on. Earlier points set its bar."""
        from ray.tune.schedulers import ASHAScheduler

        asha = ASHAScheduler("epoch", "dev", "max", max_t=2**20, grace_period=1, reduction_factor=2)
        for point in self.points:
            asha.on_trial_add(None, trial := SimpleNamespace(trial_id=point.trial))
            for epoch in range(1, len(point.curve) + 1):
                best = self._merit(point.model_copy(update={"curve": point.curve[:epoch]}))
                asha.on_trial_result(None, trial, {"epoch": epoch, "dev": best})
        return asha

    def jobs(self) -> Iterator[Job]:
        for _ in range(self.left):
            tried = {*self.asked, *(point.trial for point in self.points)}
            jobs = ((self._job(values), values) for values in self._proposals())
            job, values = next(((job, values) for job, values in jobs if job.spec.id not in tried), (None, {}))
            if job is None:
                self.ran_dry = True
                return
            self.asked[job.spec.id] = values
            yield job

    def _proposals(self) -> Iterator[Json]:
        """Yield Optuna's values, then random ones, since among few values it proposes its favourite again and again."""
        picked = self.optuna.suggest("next")
        self.optuna.on_trial_complete("next", error=True)  # it is told of the point when that has a score
        yield {key: of[picked[key]] if isinstance(of, list) else picked[key] for key, of in self.search.space.items()}
        random = stream(SEARCH_SEED, "search", len(self.points), len(self.asked))
        for _ in range(_RANDOM_DRAWS):
            yield {
                key: of.draw(random, self._is_whole(key)) if isinstance(of, Range) else of[random.integers(len(of))]
                for key, of in self.search.space.items()
            }

    def _is_whole(self, key: str) -> bool:
        return isinstance(self.base.spec.settings[key], int)

    def settings_with(self, values: Json) -> Json:
        kind, given = entry_for(self.row.model).model.Settings, self.base.spec.settings | values
        # The stored settings already lack those of other tasks.
        return checked(kind, given, f"arm {self.row.arm!r}", "setting").model_dump(mode="json", include={*given})

    def _job(self, values: Json) -> Job:
        try:
            settings = self.settings_with(values)
        except SentlabError:  # values that are each allowed, but not together; the trial will fail, and say so
            settings = self.base.spec.settings | values
        spec = TrialSpec(**self.base.spec.model_dump() | {"settings": settings, "seed": SEARCH_SEED})
        return replace(self.base, spec=spec, title=" ".join([self.row.arm, *assignments(values)]), searching=True)

    def finished(self, job: Job, curve: list[Json]) -> None:
        self._record(job, state="finished", curve=curve)

    def stopped(self, job: Job, curve: list[Json]) -> None:
        self._record(job, state="stopped", curve=curve)

    def failed(self, job: Job, reason: str, details: str) -> None:
        self._record(job, state="failed", reason=reason)

    def abandoned(self, job: Job, reason: str, details: str) -> None:
        """Leave the search unfinished, and keep no point, since a dead worker says nothing about it."""
        self.trouble = reason

    def _record(self, job: Job, **outcome: Any) -> None:
        self.points.append(point := Point(trial=job.spec.id, values=self.asked[job.spec.id], **outcome))
        self.optuna.add_evaluated_point(self._as_optunas(point.values), self._merit(point))
        remember(self.folder / f"{len(self.points):06}-{point.trial}.json", point.model_dump())

    def close(self) -> None:
        """End the search. If no point worked, the fault is hardly theirs, so they are forgotten."""
        if not self.winner():
            shutil.rmtree(self.folder, ignore_errors=True)
        elif self.ran_dry and not self.trouble:
            (self.folder / "exhausted").touch()
