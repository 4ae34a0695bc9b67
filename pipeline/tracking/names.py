"""The names of runs. MLflow's list cuts names short, so those under an arm begin with what tells them apart."""

import re

from ..storage import Json
from ..studies.study import assignments

_SEED_AND_FOLD = re.compile(r"(?P<settings>.*) (?P<trial>seed \d+(?: fold \d+)?)", re.DOTALL)


def with_corpus(title: str, arm: str, corpus: str) -> str:
    """Return a title that begins with its arm, with the corpus after the arm.

    A title names its corpus only if its study has several, but one experiment holds every study of a grid.
    """
    return f"{arm} on {corpus}{_details(title, arm, corpus)}"


def trial_name(title: str, arm: str, corpus: str) -> str:
    """Return a name such as "seed 0 fold 1 alpha=2 (nb on mr)"."""
    return _SEED_AND_FOLD.sub(r"\g<trial>\g<settings>", _details(title, arm, corpus)) + f" ({arm} on {corpus})"


def point_name(values: Json, arm: str, corpus: str) -> str:
    return " ".join([*assignments(values), f"({arm} on {corpus})"])


def _details(title: str, arm: str, corpus: str) -> str:
    return title.removeprefix(arm).removeprefix(f" on {corpus}")
