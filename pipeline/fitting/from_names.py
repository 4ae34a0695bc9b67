"""From the classes' names and unlabelled texts to a saved model. With no label there is no study, and no score."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path

import numpy as np

from ..checking import checked
from ..corpora.corpus import CorpusInfo
from ..messages import SentlabError, option
from ..models.examples import Examples
from ..models.few_shot.few_shot import FewShot, FewShotSettings
from ..models.few_shot.names import is_the_rest, meanings_of
from ..portable.text.tokens import AS_SPACED
from ..report.fitted.unscored import Given, Unscored, write_unscored_page
from ..saved_models.classifier import Classifier
from ..saved_models.packing import as_classifier, with_rule
from ..storage import Json, digest, write_text
from ..studies.preparing.datasets import encoded_in
from ..studies.stored.layouts import CLASSES
from ..training.dataset import task_of
from ..training.machine import describe_machine, one_core
from ..user_files.accounting import some
from ..user_files.spreadsheet import as_plain_cell
from ..user_folders.manifest import MODEL
from ..user_folders.writing import rewriting
from ..workspace import Workspace
from .plans.encoders import first_encoder, usual_reading
from .plans.few_labels import FEW_SHOT
from .plans.planning import Choices
from .running import FITTED
from .saving import write_and_load

_SHOWN = 3  # texts of each class


def fit_from_names(
    info: CorpusInfo, texts: Sequence[str], columns: Json, choices: Choices, workspace: Workspace, folder: Path
) -> tuple[Classifier, Unscored]:
    """Write the model, and a page on what it makes of the texts. `columns` are those that the texts came from."""
    meanings = meanings_of(info.classes, info.descriptions)
    nameless = [name for name, meaning in zip(info.classes, meanings, strict=True) if not meaning]
    if nameless := [name for name in nameless if not is_the_rest(name, info.descriptions[info.classes.index(name)])]:
        raise SentlabError(
            "with no labels a class is known only by its name, and these say nothing: "
            f"{some(list(map(repr, nameless)))}; give {option('classes')} a table of each name and its description"
        )
    if sum(map(bool, meanings)) < 2:
        raise SentlabError("with no labels, two classes need a name or a description that says what their texts are")
    settings, notes = _settings(choices, [*texts] or [*info.classes, *filter(None, info.descriptions)])
    task = task_of(info, tuple(texts))
    read = [part for text in FewShot.also_encoded(settings, task) for part in FewShot.encoded_of(settings, text)]
    encoded = {source: encoded_in(workspace, read, source) for source in FewShot.frozen_encoders(settings)}
    model = FewShot(settings, replace(task, encoded=encoded))
    with one_core(FewShot):
        model.train_epoch(_as_examples([]), 1)
    training = {"trial": None, "rows": 0, **model.used, **describe_machine("cpu")}
    provenance = {"arm": FEW_SHOT, "corpus": info.name, "columns": columns, "training": training}
    provenance |= {"hashes": {"corpus": digest([info.model_dump(mode="json"), list(texts)])}, "scores_of_the_arm": {}}
    provenance["asked"] = {"classes": dict(zip(info.classes, info.descriptions, strict=True))}
    provenance["saved_at"] = datetime.now(UTC).isoformat(timespec="seconds")
    trained = with_rule(as_classifier(FEW_SHOT, model, info, None, provenance), info.task_form.rule_without_rows())
    used = list(texts[: model.used["unlabelled"]])
    found = Unscored(info.name, info.form, len(used), len(texts), _given(trained, used), notes)
    with rewriting(folder, FITTED, keep_earlier=True) as draft:
        saved = write_and_load(trained, draft.folder / MODEL)
        write_unscored_page(found, draft.folder)
        _write_classes(info, draft.folder / CLASSES)
    return replace(saved, folder=folder.absolute() / MODEL), found


def corpus_of_names(title: str, descriptions: dict[str, str], task: str) -> CorpusInfo:
    known: Json = {"classes": tuple(descriptions), "descriptions": tuple(descriptions.values()), "form": task}
    return CorpusInfo(name=title, credit="your own data", own=True, tokeniser=AS_SPACED, **known)


def _settings(choices: Choices, texts: list[str]) -> tuple[FewShotSettings, tuple[str, ...]]:
    if not (first := first_encoder(choices.encoder, texts)):
        raise SentlabError(
            f"with no labels, only a sentence encoder can tell what the names mean; give {option('encoder')} a name "
            "or a folder, or label some rows"
        )
    reading = usual_reading(first, bool(choices.encoder), texts)
    usual = dict(zip(("encoder", "second_encoder"), reading.encoders, strict=False)) | {"passages": reading.passages}
    if strange := [change for change in choices.overrides.changes if change.arm not in ("", FEW_SHOT)]:
        raise SentlabError(f"with no labels the model is {FEW_SHOT}; leave out {option('set', str(strange[0]))}")
    changes = {change.key: change.value for change in choices.overrides.changes}
    settings = checked(FewShotSettings, usual | changes | {"unit": "sentences"}, option("set"))
    if not settings.names:
        raise SentlabError("with no labels, the names are all that there is to learn from; leave out `names`")
    return settings, () if "passages" in changes else reading.notes


def _as_examples(texts: list[str]) -> Examples:
    return replace(Examples.of([[0]] * len(texts)), texts=np.array(texts, object))


def _given(model: Classifier, texts: list[str]) -> list[Given]:
    """Return how often each class is given to these texts, and those that it is surest of."""
    if not texts:
        return []
    form, outputs = model.form, model.model.predict(_as_examples(texts))
    rows, classes = form.mentions(form.answers(np.arange(len(texts)), outputs, outputs, model.rule).predicted)
    found = []
    for number, label in enumerate(model.labels):
        its = rows[classes == number]
        surest = its[np.argsort(-outputs[its, number], kind="stable")[:_SHOWN]]
        found.append(Given(label, len(its) / len(texts), [texts[row] for row in surest]))
    return sorted(found, key=lambda of: -of.share)


def _write_classes(info: CorpusInfo, path: Path) -> None:
    """Keep the list, for the fit that follows once some rows have labels."""
    rows = zip(map(as_plain_cell, info.classes), map(as_plain_cell, info.descriptions), strict=True)
    csv.writer(content := StringIO()).writerows([("name", "description"), *rows])
    write_text(path, content.getvalue())
