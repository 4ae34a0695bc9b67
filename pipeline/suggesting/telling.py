"""What `suggest` says of a round, and what to do next."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from ..fitting.folder import files_read, study_of
from ..messages import counted, option
from ..studies.stored.layouts import CLASSES
from ..user_files.formats.suggested import RANDOM
from ..user_files.readers.base import reader_of
from .rounds import Round
from .texts import LABEL_ROLE, usual_task


def what_was_chosen(found: Round) -> Iterator[str]:
    file, drawn = found.sheet.file, found.drawn
    passed = "".join(f", and passed over {rows:,} for {why}" for why, rows in drawn.passed_over.items() if rows)
    yield f"It read {counted(drawn.rows, 'row')} of {file.title}{passed}."
    random = sum(row[1] == RANDOM for row in found.new)
    if random:
        yield f"It drew {counted(random, 'row')} at random. `fit` takes its score from those."
    else:
        yield "No row is random, so these rows can give no fair score."
    if picked := len(found.new) - random:
        how = "varied ones, where the model is unsure" if found.by_margins else "varied ones"
        among = f"{'a random sample of ' * found.is_a_sample}{counted(found.picked_from, 'different text')}"
        yield f"It picked {picked:,} {how}, from {among}."
    if found.earlier:
        yield f"The file also gets the {counted(len(found.earlier), 'earlier row')}, below the new ones."
    if found.labelled_elsewhere:
        yield (
            f"It lacks {counted(found.labelled_elsewhere, 'text')} that you labelled before. To learn from those too, "
            f"paste them below the new rows, or run this again and give their file as {option('labelled')}."
        )


def fit_command(found: Round, out: Path) -> str:
    """Return the command that reads the file once it is filled in."""
    sheet, file, model = found.sheet, found.sheet.file, found.sheet.file.model
    named = {role: [sheet.names[at] for at in sheet.places_of(places)] for role, places in file.read.items()}
    named[LABEL_ROLE] = [",".join(sheet.names[place] for place in sheet.labels)]
    named = {role: names for role, names in named.items() if names != [role] or role == "pair"}
    folder = out.with_suffix("")
    if model:
        named["task"] = [model.task] if model.task != usual_task() else []
        named["order"] = [",".join(model.labels)] if "order" in reader_of(model.task).own_options else []
        named["other"] = [model.other] if model.other is not None else []
    if model and (study := study_of(model)):
        classes = dict(files_read(study)).get("classes")
        named["classes"] = [_shown(classes)] if isinstance(classes, Path) else []
        if not found.labelled_elsewhere:
            folder = study.folder  # it has the vectors, and keeps the earlier model
    elif model and model.folder and (listed := model.folder.parent / CLASSES).is_file():
        named["classes"] = [_shown(listed)]
    flags = [word for role, names in named.items() for name in names for word in (f"--{role}", name)]
    paths = [_shown(path) for path in (out, file.path, folder)]
    return shlex.join(["sentlab", "fit", paths[0], "--unlabelled", paths[1], *flags, "--out", paths[2]])


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.absolute().is_relative_to(Path.cwd()) else str(path)
