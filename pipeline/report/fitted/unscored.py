"""What `fit` says of a model that it made from the classes' names, with no label to score it by."""

from collections.abc import Iterator
from contextvars import Context
from pathlib import Path
from typing import NamedTuple

from ...messages import counted, option
from ...storage import write_text
from ...studies.stored.results import PAGE
from ..page import environment
from ..wording import listed, share

_MOST_NAMED = 8
# By the normal approximation, at the worst accuracy for it, which is a half.
_ROWS_TO_TELL = "100 labelled rows, drawn at random, would give its accuracy to within 10 points, and 400 to within 5"


class Given(NamedTuple):
    label: str
    share: float  # of the unlabelled texts
    surest: list[str]


class Unscored(NamedTuple):
    title: str  # of the user's data
    task: str
    used: int  # of the unlabelled texts
    kept: int
    given: list[Given]  # the commonest first; empty if there were no texts
    notes: tuple[str, ...]

    def headline(self) -> Iterator[str]:
        yield "There is no score, since no row has a label. The model may be good or poor."
        yield "Its probabilities are not calibrated: they rank the classes, but do not say how often it is right."
        texts = counted(self.used, "unlabelled text") + (f" of {self.kept:,}" if self.used < self.kept else "")
        yield f"It learnt from the classes' names{f' and {texts}' * bool(self.used)}."
        if shares := [f"{share(of.share)} {of.label!r}" for of in self.given if of.share]:
            yield f"Of those texts, it gives {_some_of(shares)}."

    def next_steps(self) -> Iterator[str]:
        yield f"{_ROWS_TO_TELL}. Label them and run `sentlab score`, or let `sentlab suggest` choose a first round."
        if self.given:
            yield "The report has the texts that it is surest of. If a class has the wrong ones, describe it better."
        else:
            yield f"A few hundred texts as {option('unlabelled')} often add several points."
        if never := [repr(of.label) for of in self.given if not of.share]:
            yield f"No text got {_some_of(never)}; check those names."
        yield from self.notes


def _some_of(items: list[str]) -> str:
    return listed(items[:_MOST_NAMED] + ["others"] * bool(items[_MOST_NAMED:]))


def write_unscored_page(found: Unscored, out: Path) -> None:
    # In a context of its own, so that the page names options as flags even when Python asked for it.
    write_text(out / PAGE, Context().run(environment().get_template("unscored.html").render, found=found))
