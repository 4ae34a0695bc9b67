"""Design the study that `fit` runs on a user's files."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from time import monotonic

from ..catalog.recipes import CORPORA, add_corpus, recipe_for
from ..corpora.corpus import Corpus
from ..corpora.splittable import usual_seeds
from ..forms.base import LABEL, TAGS
from ..forms.names import TASK_NAMES
from ..messages import SentlabError
from ..models.registry import entry_for
from ..runners.request import Request
from ..studies.arms import Overrides
from ..studies.design import Design, design_study
from ..studies.grid import ArmGroup, Grid
from ..studies.preparing.preparation import warn_of_problems
from ..user_files.audit import is_imbalanced
from ..user_files.files import FRAME, OwnFiles
from ..workspace import Workspace
from .budget import fine_tuning_within, may_fine_tune
from .choices import Choices
from .encoders import NONE
from .shortlist import FINE_TUNED, MAJORITY, Shortlist
from .sizing import is_large_enough_for_one_split
from .writers_shortlist import writers_grid

_IN_PROCESS = Request(use_ray="never")
_SEEDS = 3
_FINE_TUNE_A_TAGGER = (
    "With --minutes, fit also tries fine-tuning a pretrained encoder. That helps most where new texts have names "
    "that yours lack, where it can add 10 points or more."
)


@dataclass(frozen=True)
class FitDesign:
    design: Design
    files: OwnFiles  # as the study reads them
    notes: list[str]  # on what was left out


def design_fit(
    files: OwnFiles, choices: Choices, workspace: Workspace, request: Request = _IN_PROCESS, held_out: bool = True
) -> FitDesign:
    """Read the data, and return a study that suits it. With `held_out`, it must be large enough for every fold."""
    started, overrides = monotonic(), choices.overrides
    name, title = _name_and_title(files)
    files, corpus = _as_read(name, files, choices)
    warn_of_problems([name], only_rows_left_out=not held_out)  # the other problems are about folds and scores
    has_one_label = corpus.info.form == LABEL
    if choices.class_weights and not has_one_label:
        raise SentlabError(
            f"class weights are for one label a row, and {title} has {TASK_NAMES[corpus.info.form]}; leave them out"
        )
    if not corpus.info.task_form.has_classes:
        grid, notes = writers_grid(name, title, corpus, choices)
        return FitDesign(design_study(grid, replace(overrides, models=()), held_out), files, notes)
    imbalanced = has_one_label and is_imbalanced(corpus)
    weights = ["balanced" if choices.class_weights else "none"]
    if imbalanced and choices.class_weights is None:
        weights.append("balanced")
    grid = Grid(
        name=f"fit-{name}",
        description=f"Which model is good enough for {title}?",
        corpora=[name],
        seeds=overrides.seeds or (usual_seeds(corpus) if has_one_label else _SEEDS),
        metric=choices.metric or ("macro_f1" if imbalanced else None),
        arms=[ArmGroup(model=MAJORITY)],
    )
    design_study(grid, Overrides(), held_out)  # a corpus that cannot be split should not wait for downloads
    shortlist = Shortlist(grid, corpus, workspace, choices, weights)
    seeds, notes = 0, []
    if not overrides.models and corpus.info.form == TAGS and not may_fine_tune(choices, request):
        notes = [] if choices.encoder == NONE else [_FINE_TUNE_A_TAGGER]
    elif not overrides.models and shortlist.encoder:
        seeds, notes = fine_tuning_within(choices, shortlist, request, started)
    elif not overrides.models:
        why = "as you asked" if choices.encoder == NONE else "since none could be downloaded"
        notes = [
            f"No sentence encoder was used, {why}. With a thousand rows or fewer, that often costs 5 to 15 points; "
            "with ten thousand, about 3. --encoder takes a name or a folder."
        ]
    grid = shortlist.choose(fine_tune=seeds > 0)
    design = design_study(grid, replace(overrides, models=(), vectors=None, seeds=seeds or None), held_out)
    # The score of the whole procedure may take any arm's answers on any seed, so all arms need the same seeds.
    return FitDesign(
        replace(design, may_drop=frozenset(shortlist.may_drop), run_last=frozenset([FINE_TUNED]), seeds_in_step=True),
        files,
        notes + shortlist.notes + list(_flags_without_effect(grid, corpus, choices)),
    )


def _flags_without_effect(grid: Grid, corpus: Corpus, choices: Choices) -> Iterator[str]:
    """Yield a note for each flag that these arms or files leave nothing to do."""
    settings = {name for arm in grid.arms if arm.model for name in entry_for(arm.model).model.Settings.model_fields}
    if choices.encoder not in (None, NONE) and "encoder" not in settings:
        yield "--encoder had no effect, since none of these models reads texts through an encoder."
    if choices.overrides.vectors and "vectors" not in settings:
        yield "--vectors had no effect, since none of these models uses word vectors."
    if choices.minutes and choices.overrides.models:
        yield "--minutes had no effect, since it only decides which models to try, and you named them."
    if choices.keep_folds and corpus.info.folds == 1 and not corpus.info.dev_parts:
        yield "--folds had no effect, since your test rows take the place of cross-validation."


def _as_read(name: str, files: OwnFiles, choices: Choices) -> tuple[OwnFiles, Corpus]:
    """Decide how the rows are split, and return the files with that, and their corpus."""

    def read(**changes: bool) -> tuple[OwnFiles, Corpus]:
        add_corpus(name, changed := files.model_copy(update=changes))
        return changed, recipe_for(name).read([])

    usual, corpus = read(dev_in_turn=files.dev_in_turn or choices.overrides.seeds is None)
    if not corpus.info.task_form.has_classes:
        return read(one_split=True) if choices.keep_folds else (usual, corpus)
    if is_large_enough_for_one_split(corpus) and not choices.keep_folds:
        return read(one_split=True)
    # Dev parts in turn need a seed each, which is too slow for the models of other forms.
    return read() if corpus.info.dev_parts and corpus.info.form != LABEL else (usual, corpus)


def _name_and_title(files: OwnFiles) -> tuple[str, str]:
    if files.name == FRAME:
        return "DataFrame", "this DataFrame"
    return f"{files.name}-own" if files.name in CORPORA else files.name, files.path.name
