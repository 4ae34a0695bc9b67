"""What `sentlab models` prints."""

from collections.abc import Iterator, Sequence

from sentlab.commands.terminal import plain_console
from sentlab.pipeline.models.base import Settings
from sentlab.pipeline.models.registry import Entry, entry_for, models
from sentlab.pipeline.report.text import new_table
from sentlab.pipeline.studies.study import as_text, assignments


def print_models() -> None:
    columns = {
        "model": "left",
        "what it is": "wrap",
        "tasks": "wrap",
        "order": "left",
        "any length": "left",
        "causal": "left",
    }
    table = new_table(**columns, **{"settings and defaults": "wrap"})
    for entry in sorted(models().values(), key=lambda entry: entry.name):
        settings = entry.model.Settings(**entry.pinned)
        shown = entry.pinned or settings.model_dump(include=_own_settings(entry))
        preset = f"{entry.family} with " if entry.pinned else ""
        traits = entry.model.traits_with(settings)
        answers = (
            "yes" if trait else "no" for trait in (traits.order_sensitive, traits.length_independent, traits.causal)
        )
        table.add_row(
            entry.name, entry.summary, " ".join(entry.model.tasks()), *answers, preset + " ".join(assignments(shown))
        )
    console = plain_console()
    console.print(table)
    console.print(
        "\nWith these settings: does word order matter to it; does it read any length; is its state at a word blind "
        "to later words?\nEvery model also has `unit`, `longest`, `rows_per_class` and `class_weights`. "
        "`sentlab models NAME` explains a model's settings."
    )


def _own_settings(entry: Entry) -> set[str]:
    return entry.model.Settings.names_for(entry.model.tasks()[0]) - set(Settings.model_fields)


def explained(settings: Settings, tasks: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the name, value and meaning of each setting that any of these tasks has."""
    kind = type(settings)
    for key, value in settings.model_dump().items():
        if not (having := [task for task in tasks if key in kind.names_for(task)]):
            continue
        # A subclass that only changes a default leaves the description with its parent.
        fields = (getattr(parent, "model_fields", {}).get(key) for parent in kind.__mro__)
        meaning = next((field.description for field in fields if field and field.description), "")
        notes = [f"only for {', '.join(having)}"] if len(having) < len(tasks) else []
        notes += [
            f"{as_text(kind.defaults_for(task)[key])} for {task}" for task in having if key in kind.defaults_for(task)
        ]
        yield key, as_text(value), f"{meaning} ({'; '.join(notes)})" if notes else meaning


def print_settings(name: str) -> None:
    entry = entry_for(name)
    table = new_table(setting="left", default="left", meaning="wrap")
    for row in explained(entry.model.Settings(**entry.pinned), entry.model.tasks()):
        table.add_row(*row)
    console = plain_console()
    console.print(f"{entry.name}: {entry.summary}\n", style="bold")
    console.print(table)
