"""A grid file: the corpora, seeds and arms of a study."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

from ..catalog.recipes import add_corpus, forget_own_corpora, recipe_for
from ..checking import checked, read_yaml
from ..messages import SentlabError, unknown
from ..storage import Json
from ..vectors.sources import VectorSource
from ..workspace import Workspace
from .space import Search

SHIPPED = Path(__file__).parents[2] / "grids"
ENSEMBLE, AUTO = "ensemble", "auto"
_FIRST_SEEDS, _USUAL_MOST_SEEDS = 3, 20

Values = Annotated[list[Any], Field(min_length=1)]


def seed_range(seeds: int | str | None, most: Any) -> tuple[int | None, int | None]:
    """Return the seeds to start with, and the most to end with if they are automatic."""
    if not isinstance(seeds, str):
        return seeds, most
    return 2 if most == 2 else _FIRST_SEEDS, _USUAL_MOST_SEEDS if most is None else most


class ArmGroup(BaseModel):
    """An entry under `arms`: one arm, or one for each combination of its factors' levels."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str | None = None
    name: str | None = None
    settings: Json = {}
    tune: dict[str, Values] = {}
    search: Search | None = None
    factors: dict[str, Values | Annotated[dict[str, Json], Field(min_length=1)]] = {}
    corpora: list[str] | None = None
    seeds: StrictInt | None = Field(None, ge=1)  # in place of the grid's
    ensemble: list[str] | None = None  # the arms that it combines, in place of a model

    @model_validator(mode="after")
    def _an_ensemble_has_only_members(self) -> Self:
        if self.ensemble is None:
            return self
        if self.model or self.settings or self.tune or self.search or self.factors or self.corpora or self.seeds:
            raise ValueError("an ensemble has only a `name` and its list of arms")
        if len(set(self.ensemble)) < 2:
            raise ValueError("an ensemble needs at least two different arms")
        return self

    @model_validator(mode="before")
    @classmethod
    def _accept_a_model_name(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value


class Grid(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    description: str = ""
    corpora: list[str] = Field(min_length=1)
    vectors: list[VectorSource] = Field([VectorSource(source="word2vec-44k")], min_length=1)
    seeds: StrictInt = Field(3, ge=1)
    most_seeds: StrictInt | None = Field(None, ge=2)  # if given, arms get more than `seeds` as they need them
    margin: float = Field(1.0, gt=0, allow_inf_nan=False)  # in points: a smaller gap counts as none
    metric: str | None = None  # by default, the usual one of each corpus's task
    neighbours: list[str] = ["good", "bad", "n't", "!", ","]
    defaults: Json = {}
    arms: list[ArmGroup] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _accept_automatic_seeds(cls, value: Any) -> Any:
        if isinstance(value, dict) and value.get("seeds") == AUTO:
            return value | dict(zip(("seeds", "most_seeds"), seed_range(AUTO, value.get("most_seeds")), strict=True))
        if isinstance(value, dict) and isinstance(value.get("seeds"), str):
            raise ValueError(f"seeds is {value['seeds']!r}; give a whole number, or {AUTO}")
        return value

    @property
    def ensembles(self) -> dict[str, list[str]]:
        """The members of each ensemble, by its name."""
        return {group.name or ENSEMBLE: list(dict.fromkeys(group.ensemble)) for group in self.arms if group.ensemble}

    def source(self, name: str) -> VectorSource:
        return next((source for source in self.vectors if source.source == name), VectorSource(source=name))


def load_grid(name_or_file: str, workspace: Workspace) -> Grid:
    path = _find(name_or_file, workspace)
    return checked_grid(read_yaml(path), path, workspace)


def checked_grid(content: Any, path: Path, workspace: Workspace) -> Grid:
    """Return the grid that a file's content describes. `path` gives it its name."""
    if not isinstance(content, dict):
        raise SentlabError(f"{path.name}: expected `corpora:` and `arms:` lines; see docs/guide/grids.md")
    if isinstance(content.get("arms"), list):
        arms = [checked(ArmGroup, arm, f"{path.name}, arm {n}") for n, arm in enumerate(content["arms"], 1)]
        content = content | {"arms": arms}
    grid = checked(Grid, {"name": path.stem, **content}, path.name)
    add_corpora(workspace)
    for corpus in grid.corpora:
        recipe_for(corpus)
    sources = [source.source for source in grid.vectors]
    if len(set(sources)) < len(sources):
        raise SentlabError(f"{path.name}: arms pick vectors by their source, so list each source once")
    return grid


def add_corpora(workspace: Workspace) -> None:
    """Make the corpora of this workspace's params.yaml the known ones, in place of any other's."""
    forget_own_corpora()
    for name, files in workspace.params.corpora.items():
        add_corpus(name, files.under(workspace.root))


def _find(name_or_file: str, workspace: Workspace) -> Path:
    if Path(name_or_file).is_file():
        return Path(name_or_file)
    if Path(name_or_file).suffix in (".yaml", ".yml"):
        raise SentlabError(f"there is no grid file at {Path(name_or_file).absolute()}; correct the path")
    grids = {path.stem: path for folder in (SHIPPED, workspace.root / "grids") for path in folder.glob("*.yaml")}
    if name_or_file not in grids:
        raise unknown("grid", name_or_file, grids)
    return grids[name_or_file]
