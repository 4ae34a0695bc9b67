"""Only a test still imports this."""

from ..corpora.corpus import Corpus
from ..studies.grid import Grid
from ..workspace import Workspace
from .choices import Choices
from .planning import Planner


def writers_grid(name: str, title: str, corpus: Corpus, choices: Choices) -> tuple[Grid, list[str]]:
    planner = Planner.of(corpus.info.form)(corpus, title, choices, Workspace.find())
    return planner.grid(), planner.notes
