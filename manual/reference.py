"""The pages of docs/reference, made from the docstrings, the commands' help and the models' settings."""

import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer

import sentlab
from manual import DOCS
from manual.docstrings import described, table
from sentlab.cli import app
from sentlab.commands.studies.model_list import explained
from sentlab.pipeline.models.registry import models
from sentlab.pipeline.saved_models.streaming import TextStream
from sentlab.pipeline.tasks.lm.saved import WordStream

# Each section's names, and after a colon the members of a class that are for users.
PYTHON = {
    "Functions": ["check", "fit", "suggest", "tune", "results", "load", "bundle", "load_corpus", "upgrade"],
    "What they return": [
        "CheckResult",
        "StudyResult: table report compare predictions export",
        "FitResult: winner as_json texts_per_second",
        "UnscoredFit: as_json texts_per_second",
        "Comparison",
        "Summary: load best rows_on metric_on",
        "Bundle: is_eight_bit",
        "SentlabError",
    ],
    "Saved models": [
        "Classifier: predict explain generate stream save is_calibrated paired description",
        "TextStream: push held_bytes",
        "WordStream: push next_words end",
    ],
    "Answers": ["Prediction", "Labelling", "Tagging", "Measurement", "Likelihood", "Translation"],
    "scikit-learn": [
        "TextClassifier: fit predict predict_proba set_params",
        "TextRegressor: fit predict predict_range",
    ],
}
PLUGINS = {
    "Registering": ["register", "Traits", "register_task", "Emits"],
    "Base classes": [
        "SequenceModel: encoder decoder",
        "Encoder: step last",
        "Decoder: prepare forward",
        "NeuralModel: build build_optimisers embedding above_embedding word_optimisers logits loss tensor",
        "CountingModel",
        "NgramModel",
        "Model: train_epoch predict weights load_weights parameter_counts traits_with check_settings memory_needed "
        "optimiser_state load_optimiser_state",
    ],
    "What a model is given": ["Task", "Examples: lengths padded flat take"],
    "Classes of settings": [
        "Settings",
        "EpochSettings",
        "NeuralSettings",
        "SequenceSettings",
        "NgramSettings",
        "OnlyFor",
        "DefaultFor",
    ],
    "A task's parts": [
        "Reader: of open_table read_rows target",
        "Form: targets scores chance",
        "TaskMetrics",
        "Planner",
        "Diagnostics",
        "TaskReport",
        "Answerer: decided unanswered columns cells",
        "Scorer: truth",
    ],
    "What a form works with": ["Predictions", "Score", "Metric"],
}
_CALLED = ("TextClassifier", "TextRegressor", "Traits", "OnlyFor", "DefaultFor", "Metric")
_ONLY_RETURNED = {"TextStream": TextStream, "WordStream": WordStream}
_CHECKS = re.compile(r" *\[(required|[\d.<=]*x[\d.<>=]*)]")  # as the help shows them, such as [x>=0]
_SETTING = ("Setting", "Default", "Meaning")


def pages() -> dict[Path, str]:
    contents = {
        "python": [
            "# Python reference",
            "These come from `import sentlab`. [sentlab from Python](../guide/python.md) shows how they go together.",
            *_sections(PYTHON),
        ],
        "plugins": [
            "# Plugin reference",
            "These come from `import sentlab`. [Test an idea](../tutorials/test-an-idea.md) writes a plugin, and\n"
            "[Models](../guide/models.md#your-own-model) says which base class to choose.",
            *_sections(PLUGINS),
        ],
        "commands": [
            "# Command reference",
            "`sentlab COMMAND --help` prints the same. In a clone, `python cli.py` is the same program as `sentlab`.",
            *_commands(),
        ],
        "settings": [
            "# Model settings",
            "`sentlab models NAME` prints the same. A [grid](../guide/grids.md#arms) changes a setting, and so does\n"
            "`--set`. Every model also has those of [`Settings`](plugins.md#settings).",
            *_models(),
        ],
    }
    notice = "<!-- Written by `make docs`. Edit the docstrings and help texts instead. -->\n"
    return {DOCS / f"reference/{name}.md": notice + "\n\n".join(parts) + "\n" for name, parts in contents.items()}


def _sections(sections: dict[str, list[str]]) -> Iterator[str]:
    for title, entries in sections.items():
        yield f"## {title}"
        for entry in entries:
            name, _, members = entry.partition(":")
            thing = _ONLY_RETURNED.get(name) or getattr(sentlab, name)
            yield from described(thing, name, members.split(), name in _CALLED)
            if inspect.isclass(thing) and issubclass(thing, sentlab.Settings):
                yield _settings(thing(), sentlab.SequenceModel.serves, with_shared=thing is sentlab.Settings)


def _settings(settings: sentlab.Settings, tasks: Iterable[str], with_shared: bool = False) -> str:
    rows = explained(settings, list(tasks))
    kept = (row for row in rows if with_shared or row[0] not in sentlab.Settings.model_fields)
    return table(_SETTING, ((f"`{key}`", f"`{value}`", meaning) for key, value, meaning in kept))


def _models() -> Iterator[str]:
    for name, entry in sorted(models().items()):
        if not entry.is_built_in:
            continue
        yield f"## `{name}`"
        if entry.family != name:
            pinned = ", ".join(f"`{key}: {value}`" for key, value in entry.pinned.items())
            yield f"{entry.summary}. It is [`{entry.family}`](#{entry.family}) with {pinned}."
            continue
        yield f"{entry.summary}. Tasks: {', '.join(entry.model.tasks())}."
        if entry.model.Settings.model_fields.keys() - sentlab.Settings.model_fields.keys():
            yield _settings(entry.model.Settings(), entry.model.tasks())


def _commands() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    helps = {name: inspect.cleandoc(command.help).split("\n\nExample: ") for name, command in group.commands.items()}
    yield table(["Command", "What it does"], ([f"[`{name}`](#{name})", text] for name, (text, _) in helps.items()))
    for name, command in group.commands.items():
        context = command.context_class(command, info_name=f"sentlab {name}")
        text, example = helps[name]
        usage = " ".join([f"sentlab {name}", *command.collect_usage_pieces(context)])
        yield from (f"## `{name}`", text, f"```text\n{usage}\n```")
        records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
        rows = [(f"`{flag.replace('|', ' or ')}`", _CHECKS.sub("", meaning)) for flag, meaning in records]
        if rows := [row for row in rows if row[1]]:
            yield table(["Argument", "Meaning"], rows)
        yield f"For example:\n\n```sh\n{example}\n```"
