"""Expand a grid into arms, and apply what the command line asks for."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from itertools import product
from math import prod
from typing import Any

from ..catalog.recipes import recipe_for
from ..checking import check_keys, read_assignment
from ..messages import SentlabError, option, unknown
from ..models.registry import Entry, entry_for
from ..storage import Json
from .grid import AUTO, ENSEMBLE, ArmGroup, Grid, seed_range
from .space import Search
from .study import as_text


@dataclass(frozen=True)
class Change:
    """A user's value for a setting: of one arm, or of all that have it."""

    arm: str  # empty for all
    key: str
    value: Any
    written: str = ""  # if it was given as text

    @staticmethod
    def of(target: str, value: Any, written: str = "") -> "Change":
        arm, _, key = target.rpartition(".")
        return Change(arm, key, _plain(value), written)

    @staticmethod
    def read(assignment: str) -> "Change":
        return Change.of(*read_assignment(assignment), assignment)

    @property
    def target(self) -> str:
        return f"{self.arm}.{self.key}" if self.arm else self.key

    def __str__(self) -> str:
        return self.written or f"{self.target}={json.dumps(self.value, ensure_ascii=False)}"


def _plain(value: Any) -> Any:
    """Return a value as a grid's file could hold it, so that a tuple, an array or a path means what it would there."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if isinstance(value, str | int | float | None) else str(value)


@dataclass(frozen=True)
class Overrides:
    corpora: Sequence[str] = ()
    arms: Sequence[str] = ()
    models: Sequence[str] = ()
    vectors: str | None = None
    seeds: int | None = None
    assignments: InitVar[Sequence[str]] = ()  # changes as a command line has them, which join `changes`
    most_seeds: int | None = None
    changes: Sequence[Change] = ()

    def __post_init__(self, assignments: Sequence[str]) -> None:
        object.__setattr__(self, "changes", (*self.changes, *map(Change.read, assignments)))

    def flags(self) -> list[str]:
        """Return these overrides as the flags that `sentlab tune` takes."""
        given = {"corpus": self.corpora, "arm": self.arms, "model": self.models, "set": list(map(str, self.changes))}
        seeds, most = str(self.seeds or ""), str(self.most_seeds or "")
        if (self.seeds, self.most_seeds) == seed_range(AUTO, self.most_seeds):
            seeds, most = AUTO, "" if self.most_seeds == seed_range(AUTO, None)[1] else most
        given |= {"vectors": [self.vectors or ""], "seeds": [seeds], "most-seeds": [most]}
        return [word for flag, values in given.items() for value in values if value for word in (f"--{flag}", value)]


@dataclass(frozen=True)
class Arm:
    """One model with its settings and corpora, as a study compares it with others.

    `settings` are those given by the user, on top of the model's preset and defaults.
    """

    name: str
    group: str
    entry: Entry
    corpora: tuple[str, ...]
    settings: Json
    tune: dict[str, list[Any]]
    levels: dict[str, str] = field(default_factory=dict)
    factor_keys: frozenset[str] = frozenset()
    search: Search | None = None
    crossed: int = 1
    seeds: int | None = None

    @property
    def open_keys(self) -> list[str]:
        """The settings that dev chooses."""
        return [*self.tune, *(self.search.space if self.search else ())]

    @property
    def setting_names(self) -> set[str]:
        """The settings that its model has in the task of at least one of its corpora."""
        infos = [recipe_for(corpus).info for corpus in self.corpora]
        return {name for info in infos for name in self.entry.model.Settings.names_for(info.form, info.paired)}

    def fixing(self, key: str, value: Any) -> "Arm":
        tune = {k: v for k, v in self.tune.items() if k != key}
        space = {k: v for k, v in self.search.space.items() if k != key} if self.search else {}
        search = self.search.model_copy(update={"space": space}) if self.search and space else None
        return replace(self, settings=self.settings | {key: value}, tune=tune, search=search)

    def takes_grid_wide(self, key: str) -> bool:
        """Return whether a value of `key` that is meant for every arm applies to this one.

        Such a value must not turn a preset or a factor's level into something else.
        """
        return key in self.setting_names and key not in {*self.entry.pinned, *self.factor_keys}


def apply_to_grid(grid: Grid, overrides: Overrides) -> Grid:
    changes: Json = {}
    if overrides.models or (overrides.corpora and list(overrides.corpora) != grid.corpora):
        changes["description"] = ""  # it speaks of models or corpora that may not be run
    if overrides.models:
        changes["arms"] = [ArmGroup(model=model) for model in dict.fromkeys(overrides.models)]
    if overrides.corpora:
        changes["corpora"] = list(overrides.corpora)
        changes["arms"] = [group.model_copy(update={"corpora": None}) for group in changes.get("arms", grid.arms)]
    if overrides.vectors:
        others = [source for source in grid.vectors if source.source != overrides.vectors]
        changes["vectors"] = [grid.source(overrides.vectors), *others]
    if overrides.seeds:
        changes["seeds"] = overrides.seeds
        changes["arms"] = [group.model_copy(update={"seeds": None}) for group in changes.get("arms", grid.arms)]
    if overrides.seeds or overrides.most_seeds:
        changes["most_seeds"] = overrides.most_seeds
    grid = grid.model_copy(update=changes)
    if grid.most_seeds and not 2 <= grid.seeds <= grid.most_seeds:
        raise SentlabError(
            f"automatic seeds cannot start at {grid.seeds} and end by {grid.most_seeds}; "
            f"give {option('seeds', AUTO)}, or a number from 2 to {option('most_seeds')}"
        )
    return grid


def arms_of(grid: Grid, overrides: Overrides) -> list[Arm]:
    arms = [arm for group in grid.arms if not group.ensemble for arm in _expand(group, grid)]
    for name, members in grid.ensembles.items():
        check_keys(members, [arm.name for arm in arms], f"ensemble {name!r}", "arm")
        # Under automatic seeds, an arm with a number of its own would stay behind.
        if len({arm.seeds or (AUTO if grid.most_seeds else grid.seeds) for arm in arms if arm.name in members}) > 1:
            raise SentlabError(f"ensemble {name!r} combines its arms seed by seed; give them the same `seeds`")
    ensembles = [group.name or ENSEMBLE for group in grid.arms if group.ensemble]
    # One name may have other settings on other corpora.
    for corpus in grid.corpora:
        for name, count in Counter([*(arm.name for arm in arms if corpus in arm.corpora), *ensembles]).items():
            if count > 1:
                raise SentlabError(f"{count} arms are named {name!r}; give each its own `name`, or its own `corpora`")
    if not overrides.models:
        check_keys(grid.defaults, _settings_of(arms), "defaults", "setting")
    arms = [_with_defaults(arm, grid.defaults) for arm in arms]
    if overrides.arms:
        names = (member for name in overrides.arms for member in grid.ensembles.get(name, [name]))
        kept = {arm.name for name in names for arm in _named(name, arms)}
        arms = [arm for arm in arms if arm.name in kept]
    # An arm's own value wins over one for every arm, whatever their order.
    for change in sorted(overrides.changes, key=lambda change: bool(change.arm)):
        arms = _changed(arms, change)
    return arms


def _expand(group: ArmGroup, grid: Grid) -> Iterator[Arm]:
    base = group.name or group.model
    check_keys(group.corpora or (), grid.corpora, f"arm {base!r} (its corpora must be among the grid's)", "corpus")
    factors = {factor: _levels(factor, levels) for factor, levels in group.factors.items()}
    for labels in product(*factors.values()):
        name = "+".join(filter(None, (base, *labels)))
        levels = [factors[factor][label] for factor, label in zip(factors, labels, strict=True)]
        factor_keys = [key for level in levels for key in level]
        searched = group.search.space if group.search else ()
        for key, count in Counter([*group.settings, *group.tune, *searched, *factor_keys]).items():
            if count > 1:
                raise SentlabError(
                    f"arm {name!r} gives {key!r} twice; keep it in one of settings, tune, search or factors"
                )
        settings = {**group.settings, **{key: value for level in levels for key, value in level.items()}}
        model = settings.pop("model", group.model)
        if model is None:
            raise SentlabError(f"arm {name!r} names no model; add `model:`")
        corpora = tuple(dict.fromkeys(group.corpora or grid.corpora))
        chosen = dict(zip(factors, labels, strict=True))
        yield Arm(
            name,
            base or name,
            entry_for(model),
            corpora,
            settings,
            group.tune,
            chosen,
            frozenset(factor_keys),
            group.search,
            prod(map(len, factors.values())),
            group.seeds,
        )


def _levels(factor: str, levels: list[Any] | dict[str, Json]) -> dict[str, Json]:
    if isinstance(levels, dict):
        return levels
    return {f"{factor}-{as_text(value)}": {factor: value} for value in levels}


def _with_defaults(arm: Arm, defaults: Json) -> Arm:
    taken = {key: value for key, value in defaults.items() if arm.takes_grid_wide(key) and key not in arm.open_keys}
    return replace(arm, settings={**taken, **arm.settings})


def _settings_of(arms: list[Arm]) -> set[str]:
    return {key for arm in arms for key in arm.setting_names}


def _named(name: str, arms: list[Arm]) -> list[Arm]:
    found = [arm for arm in arms if name in (arm.name, arm.group)]
    if not found:
        raise unknown("arm", name, {arm.name for arm in arms})
    return found


def _changed(arms: list[Arm], change: Change) -> list[Arm]:
    key, where = change.key, option("set", change.written or {change.target: change.value})
    candidates = _named(change.arm, arms) if change.arm else arms
    check_keys([key], _settings_of(candidates), where, "setting")
    changed = [arm for arm in candidates if (key not in arm.factor_keys if change.arm else arm.takes_grid_wide(key))]
    if not changed:
        raise SentlabError(f"{where}: a preset or a factor fixes {key!r} in every arm; edit the grid instead")
    return [arm.fixing(key, change.value) if arm in changed else arm for arm in arms]
