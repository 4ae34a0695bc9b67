"""Share a model among requests, so that a small one never waits for a large one.

Each size of request has a lane: a thread with its own copy of the model, since a model may reuse its buffers.
A lane answers the short texts that are waiting for it together, which is several times quicker than in turn.
"""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from copy import deepcopy
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

from ..explanations import MOST_CHARACTERS_READ, MOST_OMISSIONS

log = logging.getLogger(__name__)

# Work is counted in characters read. An encoder on one slow core reads about this many in half a second.
TURN = 4000
# Any one text, even explained, is at most this.
_MEDIUM = MOST_CHARACTERS_READ + 100_100
_WORK_OF_A_ROW, _CHARACTERS_OF_A_WORD = 20, 5

Row = tuple[Any, str | None]  # a text, its words or a dict of its columns, and its pair if it has one


def work_of(row: Row, explained: bool = False) -> int:
    text, pair = row
    if isinstance(text, dict):
        text = "".join(map(str, text.values()))
    size = (len(text) if isinstance(text, str) else _CHARACTERS_OF_A_WORD * len(text)) + len(pair or "")
    again = size * min(MOST_OMISSIONS, 1 + size // _CHARACTERS_OF_A_WORD) if explained else 0
    return _WORK_OF_A_ROW + size + min(again, MOST_CHARACTERS_READ)


class _Job(NamedTuple):
    rows: list[Row]
    work: int
    answers: Future


class Lane:
    def __init__(self, get_model: Callable[[], Any], **options: Any) -> None:
        self._get_model, self._options, self._thread = get_model, options, ThreadPoolExecutor(1)
        # The thread has exactly one turn ahead of it while any job is waiting, and none otherwise.
        self._waiting: deque[_Job] = deque()
        self._lock = Lock()

    @cached_property
    def _model(self) -> Any:
        return self._get_model()

    def call(self, use: Callable[[Any], Any]) -> Any:
        """Wait for a turn, and return what `use` makes of the model."""
        return self._thread.submit(lambda: use(self._model)).result()

    def predict(self, rows: list[Row]) -> list[Any]:
        job = _Job(rows, sum(map(work_of, rows)), Future())
        with self._lock:
            if not self._waiting:
                self._thread.submit(self._take_a_turn)
            self._waiting.append(job)
        return job.answers.result()

    def _take_a_turn(self) -> None:
        with self._lock:
            jobs = [self._waiting.popleft()]
            work = jobs[0].work
            while self._waiting and (work := work + self._waiting[0].work) <= TURN:
                jobs.append(self._waiting.popleft())
            if self._waiting:
                self._thread.submit(self._take_a_turn)
        self._answer(jobs)

    def _answer(self, jobs: list[_Job]) -> None:
        texts, pairs = zip(*(row for job in jobs for row in job.rows), strict=True)
        try:
            seconds = None if pairs[0] is None else list(pairs)
            answers = iter(self._model.predict(list(texts), pair=seconds, **self._options))
        except Exception as error:  # it goes to the request that caused it, and to no other
            if len(jobs) == 1:
                jobs[0].answers.set_exception(error)
            else:
                for job in jobs:
                    self._answer([job])
            return
        for job in jobs:
            job.answers.set_result([next(answers) for _ in job.rows])


class _Borrowed(NamedTuple):
    """Another lane's model."""

    lane: Lane

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *given, **named: self.lane.call(lambda model: getattr(model, method)(*given, **named))


class Queues:
    """The copies for larger requests are made when the first such request comes."""

    def __init__(self, model: Any) -> None:
        # Each request applies its own threshold, which may be lower than the model's.
        lifted = {"min_confidence": 0} if model.answerer.min_confidence else {}
        self._small = Lane(lambda: model, **lifted)
        self._medium, self._large = (Lane(lambda: self._copy_of(model), **lifted) for _ in range(2))

    def _copy_of(self, model: Any) -> Any:
        try:
            return deepcopy(model)
        except OSError as error:  # a saved model is copied through temporary files
            log.warning("large requests will hold up small ones, since the model cannot be copied: %s", error)
            return _Borrowed(self._small)

    def for_work(self, work: int) -> Lane:
        return self._small if work <= TURN else self._medium if work <= _MEDIUM else self._large
