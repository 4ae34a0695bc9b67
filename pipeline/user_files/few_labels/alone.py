"""Read class names and unlabelled texts where there is no labelled file. Each may be a path, or a Python value."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..columns import ReadOptions
from ..frames import in_memory
from .class_files import read_class_list
from .class_names import NamedClasses, named_classes
from .unlabelled import Unlabelled, read_unlabelled


def classes_alone(classes: Any, encoding: str | None = None, header: bool | None = None) -> NamedClasses:
    """Return two or more classes. Their `descriptions` are in the list's order."""
    with in_memory({"data": Path(), "classes": classes}) as files:
        assert files.classes is not None
        return named_classes(read_class_list(files.classes, files.in_memory, encoding, bool(header)), (), merge=True)


def unlabelled_alone(
    unlabelled: Any, task: str, text: Any = None, encoding: str | None = None, header: bool | None = None
) -> Unlabelled:
    """Return a sample of the texts. `text` names their column, or several."""
    with in_memory({"data": Path(), "unlabelled": unlabelled, "text": text}) as files:
        wanted = ReadOptions(
            task=task, has_unlabelled=True, encoding=encoding, header=header, in_memory=files.in_memory
        )
        texts = files.texts
        return read_unlabelled(
            files.unlabelled, replace(wanted, text=next(iter(texts), None), more_texts=texts[1:]), {}
        )
