"""What `sentlab models` prints."""

from pipeline.models.registry import entry_for, models
from pipeline.report.terminal import new_table, plain_console
from pipeline.sweep.study import as_text, assignments


def print_models() -> None:
    table = new_table(**{"model": "left", "what it is": "wrap", "settings and defaults": "wrap"})
    for entry in models().values():
        defaults = entry.model.Settings().model_dump(exclude={"unit"})
        preset = f"{entry.family} with " if entry.pinned else ""
        table.add_row(entry.name, entry.summary, preset + " ".join(assignments(entry.pinned or defaults)))
    console = plain_console()
    console.print(table)
    console.print("\nEvery model also has `unit`. `sentlab models NAME` explains a model's settings.")


def print_settings(name: str) -> None:
    entry = entry_for(name)
    kind = entry.model.Settings
    table = new_table(setting="left", default="left", meaning="wrap")
    for key, value in kind(**entry.pinned).model_dump().items():
        # A subclass that only changes a default leaves the description with its parent.
        fields = (getattr(parent, "model_fields", {}).get(key) for parent in kind.__mro__)
        table.add_row(
            key, as_text(value), next((field.description for field in fields if field and field.description), "")
        )
    console = plain_console()
    console.print(f"{entry.name}: {entry.summary}\n", style="bold")
    console.print(table)
