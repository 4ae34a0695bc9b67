"""A saved model's recipe, for `fit` to repeat on new rows: its columns, its models and their settings."""

import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from ...messages import SentlabError, option
from ...migrations import current_model
from ...models.embedding import RANDOM
from ...models.registry import entry_for, users_model
from ...portable.columns import may_be_missing
from ...portable.text.tokens import AS_SPACED
from ...saved_models.folder import find_model, member_folder, read_description
from ...storage import Json, read_json
from ...studies.arms import Change
from ...studies.grid import ENSEMBLE
from ...studies.stored.results import Results
from ...user_files.columns import inputs_among
from ...user_files.labels import is_number
from ...user_files.readers.base import reader_of
from ..folder import home_of
from .planning import Choices

_COLUMNS = ("text", "pair", "label", "target", "group", "tree")
_BY_PLACE = re.compile(r"(\d+) of \d+")  # as a column of a file with no header is remembered


@dataclass(frozen=True)
class Recipe:
    folder: Path
    about: Json
    parts: list[tuple[Json, Json]]  # of each trained model: its description, and its model.json

    @staticmethod
    def of(model: str | PathLike[str]) -> "Recipe":
        """Read no weights and run no code of the model's, since only its description is needed."""
        about, weights = read_description(folder := find_model(model))
        places = [member_folder(folder, number) for number in range(len(weights))] if "members" in about else [folder]
        return Recipe(
            folder, about, [(read_description(of)[0], current_model(read_json(of / "model.json"))) for of in places]
        )

    @property
    def _asked(self) -> Json:
        return self.about["provenance"].get("asked", {})

    def reading(self, given: Json) -> Json:
        """Return how the model's files were read, as fields of `OwnFiles`, except where `given` has its own."""
        (first, trained), columns = self.parts[0], self.about["provenance"].get("columns", {})
        found: Json = {role: _as_asked_for(columns[role]) for role in _COLUMNS if role in columns}
        if inputs := inputs_among(columns):
            found["text"] = tuple(_as_asked_for(column.name) for column in inputs if column.kind == "text")
            found["feature"] = tuple(_as_asked_for(column.name) for column in inputs if column.kind != "text")
        task, classes = self.about["form"], trained["classes"]
        if "order" in reader_of(task).own_options and not all(map(is_number, classes)):
            found["order"] = tuple(classes)
        found |= {"task": task, "other": self.about.get("other"), "tokenised": first["tokeniser"] == AS_SPACED}
        found |= {name: self._asked[name] for name in ("group", "time") if name in self._asked}
        found["keep_na"] = any(map(may_be_missing, classes))
        found = {name: value for name, value in found.items() if value and given.get(name) in (None, False, (), [])}
        classes = self._asked.get("classes") if given.get("classes") is None else None
        return found | ({"classes": classes} if classes else {})

    def choices(self, given: Choices) -> Choices:
        """Return the user's choices, with the model's for all that they leave open."""
        overrides = given.overrides
        for name in (name for name, value in {"model": overrides.models, "encoder": given.encoder}.items() if value):
            raise SentlabError(f"{option('like')} repeats that model's own choice; leave out {option(name)}")
        models, changes, vectors = [], list[Change](), overrides.vectors
        for about, trained in self.parts:
            models.append(name := _named(about["provenance"]["arm"], trained["model"]))
            entry = entry_for(name)
            settings = entry.model.Settings.completed(trained["settings"], trained["form"], trained["paired"])
            if settings.get("vectors", RANDOM) != RANDOM:
                vectors = overrides.vectors or settings["vectors"]
                del settings["vectors"]
            if given.class_weights is not None:
                settings.pop("class_weights", None)
            changes += [Change(name, key, value) for key, value in settings.items() if key not in entry.pinned]
        models += [ENSEMBLE] * (len(models) > 1)
        seeds, changes = overrides.seeds or 1, [*changes, *overrides.changes]
        results = Results(self.folder.parent)
        return replace(
            given,
            overrides=replace(overrides, models=models, vectors=vectors, seeds=seeds, changes=changes, assignments=()),
            metric=given.metric or self.about["provenance"].get("metric"),
            precision=given.precision or self._asked.get("precision"),
            repeats_a_recipe=True,
            encoded_before=home_of(results).encoded if results.has_trials else None,
        )


def _as_asked_for(remembered: str) -> str:
    return found[1] if (found := _BY_PLACE.fullmatch(remembered)) else remembered


def _named(arm: str, family: str) -> str:
    """Return the arm's name if that is a preset of its model, so that two presets of one model stay apart."""
    try:
        return arm if users_model(family) is None and entry_for(arm).family == family else family
    except SentlabError:
        return family
