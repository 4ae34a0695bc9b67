"""Every way in which two arms differ, so that a gain is not credited to the wrong one."""

from collections.abc import Iterator
from typing import NamedTuple

from ..storage import Json
from ..studies.study import ROWS_PER_CLASS, as_exact_text
from .arms import EnsembleArm, OwnArm, ScoredArm, TrainedArm

# These mean the same in every model. Between two models, any other default is part of what the model is.
_COMMON_SETTINGS = ("vectors", "frozen", "unit", "longest", ROWS_PER_CLASS, "class_weights", "sees")


class Difference(NamedTuple):
    """One way in which two arms differ, with the value that each has."""

    what: str
    a: str
    b: str


def differences(a: ScoredArm, b: ScoredArm) -> list[Difference]:
    if not (isinstance(a, TrainedArm) and isinstance(b, TrainedArm)):
        what = "model" if isinstance(a, OwnArm) and isinstance(b, OwnArm) else "system"
        return [Difference(what, _kind(a), _kind(b))]
    return [found for found in _facts(a, b) if found.a != found.b]


def _kind(arm: ScoredArm) -> str:
    if isinstance(arm, EnsembleArm):
        return f"an ensemble of {', '.join(arm.shares)}"
    return arm.row.model if isinstance(arm, TrainedArm) else f"imported as {arm.name}"


def _facts(a: TrainedArm, b: TrainedArm) -> Iterator[Difference]:
    records = [arm.choice.outcomes[0].record for arm in (a, b)]
    specs = [record["spec"] for record in records]
    settings = [{ROWS_PER_CLASS: "all"} | arm.choice.commonest_settings for arm in (a, b)]
    same_model = specs[0]["model"] == specs[1]["model"]
    yield Difference("model", *(spec["model"] for spec in specs))
    changed = [key for arm in (a, b) for key in arm.row.changed if key not in arm.row.tuned]
    for key in dict.fromkeys([*settings[0], *settings[1]] if same_model else [*_COMMON_SETTINGS, *changed]):
        # Whether vectors are frozen is no question for a model that has none.
        if key != "frozen" or all(key in side for side in settings):
            yield Difference(key, *(as_exact_text(side[key]) if key in side else "none" for side in settings))
    yield Difference("metric that dev chose by", *(spec["metric"] for spec in specs))
    yield Difference("training labels", *(f"{record['trained_on']['classes']} classes" for record in records))
    yield Difference("tuning budget", *(_budget(arm) for arm in (a, b)))
    if a.results.folder != b.results.folder:
        yield from _provenance(records, same_model, settings[0].get("vectors") == settings[1].get("vectors"))


def _provenance(records: list[Json], same_model: bool, same_vectors: bool) -> Iterator[Difference]:
    """Yield the data, code and machine behind each of two arms from different studies.

    A hash is compared only where it would be equal if nothing but the arms had changed.
    """
    for name, comparable in {
        "corpus": True,
        "vectors": same_vectors,
        "code": same_model,
        "outside": same_model,
    }.items():
        if comparable:
            title = {"code": "training code", "outside": "encoder content"}.get(name, f"{name} content")
            yield Difference(title, *(record["spec"]["hashes"].get(name, "none") for record in records))
    machines = [record["machine"] for record in records]
    if not same_model:
        yield Difference("git commit", *(str(record.get("git_commit")) for record in records))
    yield Difference("device", *(machine["device"] for machine in machines))
    for library in machines[0]["versions"]:
        yield Difference(f"{library} version", *(machine["versions"].get(library, "none") for machine in machines))


def _budget(arm: TrainedArm) -> str:
    count = len(arm.row.points or arm.row.candidates)
    return f"best of {count} settings" if count > 1 else "untuned"


def warnings(found: list[Difference]) -> list[str]:
    by_name = {difference.what: difference for difference in found}
    notes = []
    if "system" in by_name:
        notes.append("sentlab does not know how imported predictions were trained or tuned.")
    if len(found) > 1:
        notes.append(f"The arms differ in {len(found)} ways, so the gap cannot be credited to any one of them.")
    if unit := by_name.get("unit"):
        notes.append(
            f"They train on different units ({unit.a}, {unit.b}), and so on different amounts of labelled data."
        )
    if ROWS_PER_CLASS in by_name and len(found) > 1:
        notes.append("They learn from different numbers of rows, which favours the arm that has more.")
    if "tuning budget" in by_name:
        notes.append("Their tuning budgets differ, which favours the arm that tried more settings.")
    return notes
