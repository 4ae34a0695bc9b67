"""Check every arm against every corpus and spell out its settings, before any data is touched."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from ..catalog.recipes import recipe_for
from ..checking import checked
from ..corpora.corpus import CorpusInfo
from ..corpora.splittable import check_splits
from ..forms.base import checked_metric
from ..identity.code_hash import source_hash, task_code_hash, training_code_hash
from ..messages import SentlabError, option
from ..migrations import FIRST_TASK
from ..models.base import Model
from ..models.embedding import PRETRAINED, RANDOM
from ..models.needs import listed_name
from ..models.registry import Entry, models, users_model
from ..parsing.shapes import GOLD, PARSED
from ..portable.tasks import task_named
from ..seals import remember, remembered
from ..storage import Json, digest
from ..vectors.sources import VectorSource
from .arms import Arm, Overrides, apply_to_grid, arms_of
from .grid import Grid
from .study import ROWS_PER_CLASS, Candidate, Ensemble, StudyRow

# An arm that changes any other setting is no longer the model that a paper measured.
_LEAVE_THE_MODEL_AS_PUBLISHED = {"epochs", "patience", "rescale"}


class ModelFacts(NamedTuple):
    """All that a trial's id needs to know of a model, so that planning need not import it."""

    family: str
    code: str  # a hash
    has_fingerprint: bool
    task_code: dict[str, str]  # a hash for each task that the study has


@dataclass(frozen=True)
class Design:
    grid: Grid
    rows: list[StudyRow]
    models: dict[str, ModelFacts]  # by name
    ensembles: list[Ensemble] = field(default_factory=list)
    # For a study of one corpus: the arms to give up if their first trials are clearly behind, and those that
    # are too slow to wait for while that is found out.
    may_drop: frozenset[str] = frozenset()
    run_last: frozenset[str] = frozenset()
    seeds_in_step: bool = False  # automatic seeds go to all arms or to none
    favourite: str | None = None

    @property
    def corpora(self) -> list[str]:
        return list(dict.fromkeys(row.corpus for row in self.rows))

    def vectors(self) -> dict[VectorSource, list[str]]:
        """Return each source of vectors that an arm uses, and the corpora it is used on."""
        used: dict[VectorSource, list[str]] = {}
        for row in self.rows:
            for candidate in row.candidates:
                if (source := self.source_of(candidate.settings)) and row.corpus not in used.setdefault(source, []):
                    used[source].append(row.corpus)
        return used

    def trees(self) -> list[tuple[str, str]]:
        """Return each pair of a corpus and a kind of tree that must be made for it."""
        kinds = ((row.corpus, c.settings.get("trees", GOLD)) for row in self.rows for c in row.candidates)
        return [(corpus, kind) for corpus, kind in dict.fromkeys(kinds) if kind != GOLD]

    def source_of(self, settings: Json) -> VectorSource | None:
        name = settings.get("vectors", RANDOM)
        return None if name == RANDOM else self.grid.source(name)


def design_study(grid: Grid, overrides: Overrides, held_out: bool = True) -> Design:
    """Check a grid and spell it out. With `held_out`, a user's corpus must be large enough for every fold."""
    grid = apply_to_grid(grid, overrides)
    if named := {RANDOM, PRETRAINED} & {source.source for source in grid.vectors}:
        cure = option("set", "ARM.vectors=...")
        raise SentlabError(f"{min(named)!r} is a value of an arm's `vectors`, not a source; use {cure}")
    arms = arms_of(grid, overrides)
    corpora = [recipe_for(name).info for name in dict.fromkeys(grid.corpora)]
    rows = [_row(arm, info, grid) for info in corpora for arm in arms if info.name in arm.corpora]
    facts = {arm.entry.name: _facts_of(arm.entry, {info.form for info in corpora}) for arm in arms}
    design = Design(grid, rows, facts, _ensembles(grid, rows, overrides))
    for info in (info for info in corpora if info.own and held_out):
        check_splits(recipe_for(info.name).read([]), max(row.seeds or grid.most_seeds or grid.seeds for row in rows))
    for source in design.vectors():
        source.check()
    return design


def remembered_design(grid: Grid, overrides: Overrides, cache: Path) -> Design:
    """Return `design_study`'s design, from `cache` if the grid, the flags and sentlab's source are as they last were.

    Settings live in the models' files, whose imports take longer than all the rest of a study with nothing to train.
    """
    file = cache / "designs" / f"{digest(grid.name)}.json"
    key = digest([grid.model_dump(mode="json"), asdict(overrides), source_hash()])
    kept = remembered(file)
    if kept and kept["key"] == key and not _has_users_own(kept["models"], {row["corpus"] for row in kept["rows"]}):
        models = {name: ModelFacts(*facts) for name, facts in kept["models"].items()}
        grid, rows = apply_to_grid(grid, overrides), [StudyRow(**row) for row in kept["rows"]]
        return Design(grid, rows, models, _ensembles(grid, rows, overrides))
    design = design_study(grid, overrides)
    if not _has_users_own(design.models, design.corpora):
        remember(file, {"key": key, "rows": [row.model_dump() for row in design.rows], "models": design.models})
    return design


def _has_users_own(models: Mapping[str, Sequence[Any]], corpora: Iterable[str]) -> bool:
    """Say whether a name means a user's model or corpus, of which a remembered design's key knows nothing."""
    families = (family for family, *_ in models.values())
    return any(map(users_model, (*models, *families))) or any(recipe_for(name).own for name in corpora)


def _ensembles(grid: Grid, rows: list[StudyRow], overrides: Overrides) -> list[Ensemble]:
    """Return each ensemble that is asked for, on each corpus that has all its members."""
    arms = {(row.corpus, row.arm) for row in rows}
    ensembles = [
        Ensemble(corpus=corpus, arm=name, members=members)
        for corpus in dict.fromkeys(grid.corpora)
        for name, members in grid.ensembles.items()
        if (not overrides.arms or name in overrides.arms) and all((corpus, member) in arms for member in members)
    ]
    for ensemble in ensembles:
        if not (info := recipe_for(ensemble.corpus).info).task_form.pools:
            raise SentlabError(
                f"ensemble {ensemble.arm!r}: models of {_title(info)}, as in {info.name}, give no "
                "probabilities to combine; remove it"
            )
        if info.leave_one_out:
            raise SentlabError(f"ensemble {ensemble.arm!r} needs folds; remove `leave_one_out` of {info.name}")
    return ensembles


def _facts_of(entry: Entry, tasks: set[str]) -> ModelFacts:
    has_fingerprint = any("fingerprint" in vars(kind) for kind in entry.model.__mro__ if kind is not Model)
    task_code = {task: task_code_hash(entry.model, task) for task in tasks}
    return ModelFacts(entry.family, training_code_hash(entry), has_fingerprint, task_code)


def _row(arm: Arm, corpus: CorpusInfo, grid: Grid) -> StudyRow:
    if ROWS_PER_CLASS in arm.open_keys:
        raise SentlabError(f"arm {arm.name!r}: dev would only choose the largest `{ROWS_PER_CLASS}`; make it a factor")
    _check_search(arm, corpus, grid)
    combinations = [dict(zip(arm.tune, values, strict=True)) for values in product(*arm.tune.values())]
    if arm.search:
        combinations = arm.search.extremes()[:1]  # a stand-in, until the search has a winner
    resolved = [_resolve(arm, arm.settings | combination, corpus, grid) for combination in combinations]
    candidates = [settings for place, settings in enumerate(resolved) if settings not in resolved[:place]]
    for settings in candidates:
        arm.entry.model.fingerprint(arm.entry.model.Settings(**settings))
    defaults = _defaults(arm, corpus, grid, candidates[0])
    changed = {key: candidates[0][key] for key in arm.settings if candidates[0].get(key) != defaults.get(key)}
    return StudyRow(
        corpus=corpus.name,
        arm=arm.name,
        group=arm.group,
        model=arm.entry.name,
        folds=corpus.folds,
        levels=arm.levels,
        crossed=arm.crossed,
        changed=changed,
        tuned=[key for key in arm.open_keys if key in defaults],
        metric=checked_metric(corpus.task_form, grid.metric, corpus.name),
        search=arm.search,
        seeds=arm.seeds,
        published=_published(arm, corpus, grid, candidates[0]),
        candidates=[Candidate(settings=settings) for settings in candidates],
    )


def _defaults(arm: Arm, corpus: CorpusInfo, grid: Grid, settings: Json) -> Json:
    if not corpus.paired:
        return _resolve(arm, {}, corpus, grid)
    # The model may be one that can serve pairs only by seeing a single text.
    return _resolve(arm, {"sees": settings["sees"]}, corpus, grid) | {"sees": "both"}


def _check_search(arm: Arm, corpus: CorpusInfo, grid: Grid) -> None:
    if not arm.search:
        return
    where = f"arm {arm.name!r}"
    if arm.tune:
        raise SentlabError(f"{where} has both `tune` and `search`; move the lists into the search's `space`")
    if corpus.is_cross_validated:
        raise SentlabError(
            f"{where}: a search on {corpus.name} would choose on other folds' test rows; use `tune` lists"
        )
    if data := {"vectors", "trees", "unit", "encoder", "revision", "prompt"} & {*arm.search.space}:
        raise SentlabError(
            f"{where}: {min(data)!r} picks data, which a search cannot; make it a factor or a `tune` list"
        )
    for values in arm.search.extremes():
        _resolve(arm, arm.settings | values, corpus, grid)


def _resolve(arm: Arm, given: Json, corpus: CorpusInfo, grid: Grid) -> Json:
    kind, task = arm.entry.model.Settings, (corpus.form, corpus.paired)
    of_other_tasks = kind.model_fields.keys() - kind.names_for(*task)
    for key in sorted(of_other_tasks.intersection(given) - arm.setting_names):
        raise SentlabError(
            f"arm {arm.name!r}: {key!r} is no setting for {_title(corpus)}, as in {corpus.name}; remove it"
        )
    values = {key: value for key, value in (arm.entry.pinned | given).items() if key not in of_other_tasks}
    resolved = checked(kind, kind.defaults_for(*task) | values, f"arm {arm.name!r}", "setting")
    require_serving(arm.entry, corpus, resolved.sees)
    _check_sampling(arm, resolved.rows_per_class, corpus)
    # A sample is luck that only seeds can measure, and the rows outside it would be both unlabelled and tested.
    drops_rows = resolved.longest or resolved.rows_per_class is not None
    if corpus.leave_one_out and (drops_rows or not arm.entry.model.leaves_one_out):
        raise SentlabError(
            f"arm {arm.name!r} cannot leave each row out in turn; remove `leave_one_out` of {corpus.name}"
        )
    try:
        arm.entry.model.check_settings(resolved, listed_name(*task))
    except SentlabError as error:
        raise SentlabError(f"arm {arm.name!r}: {error}") from None
    settings = resolved.dump_for(*task)
    if arm.entry.model.reads == "trees":
        settings["trees"] = settings.get("trees") or (GOLD if corpus.has_trees else PARSED)
        if settings["trees"] == GOLD and not corpus.has_trees:
            raise SentlabError(f"arm {arm.name!r}: {corpus.name} has no trees of its own; remove `trees: gold`")
    has_phrases = corpus.has_phrases and settings.get("trees", GOLD) == GOLD
    settings["unit"] = settings["unit"] or ("phrases" if has_phrases else "sentences")
    if settings["unit"] != "sentences" and not has_phrases:
        lacking = f"{settings['trees']} trees have" if corpus.has_phrases else f"{corpus.name} has"
        raise SentlabError(f"arm {arm.name!r}: {lacking} no labelled phrases; remove `unit: {settings['unit']}`")
    if settings.get("vectors") == PRETRAINED:
        settings["vectors"] = grid.vectors[0].source
    return settings


def _check_sampling(arm: Arm, rows: int | None, corpus: CorpusInfo) -> None:
    if rows is not None and not corpus.classes:
        raise SentlabError(f"arm {arm.name!r}: {corpus.name} has no classes to sample by; remove `{ROWS_PER_CLASS}`")
    if rows == 0 and not arm.entry.model.learns_without_rows:
        able = ", ".join(sorted(name for name, entry in models().items() if entry.model.learns_without_rows))
        raise SentlabError(
            f"arm {arm.name!r}: {arm.entry.name} cannot learn without rows; "
            f"give it a `{ROWS_PER_CLASS}` of 1 or more, or use a model that can: {able}"
        )


def _published(arm: Arm, corpus: CorpusInfo, grid: Grid, settings: Json) -> Json | None:
    def essentials(settings: Json) -> Json:
        # Which pretrained vectors were used is shown beside the figure; only their absence makes another model.
        settings = settings | {"vectors": settings.get("vectors", RANDOM) == RANDOM}
        return {key: settings[key] for key in settings.keys() - _LEAVE_THE_MODEL_AS_PUBLISHED - {*arm.open_keys}}

    for published in arm.entry.published:
        if corpus.name not in published.accuracy | published.perplexity or (corpus.own and arm.entry.is_built_in):
            continue
        if essentials(settings) == essentials(_resolve(arm, published.when, corpus, grid)):
            scores = {"accuracy": published.accuracy, "node_accuracy": published.node_accuracy}
            known = {metric: round(by[corpus.name] / 100, 4) for metric, by in scores.items() if corpus.name in by}
            if corpus.name in published.perplexity:
                known["perplexity"] = published.perplexity[corpus.name]
            return {"paper": published.paper, **known}
    return None


def require_serving(entry: Entry, corpus: CorpusInfo, sees: str) -> None:
    reads_one_text = entry.model.can_serve(corpus.form) and entry.model.reads != "trees"
    if reads_one_text if corpus.paired and sees != "both" else entry.model.can_serve(corpus.form, corpus.paired):
        return
    able = ", ".join(sorted(name for name, of in models().items() if of.model.can_serve(corpus.form, corpus.paired)))
    refusal = f"the model {entry.name!r} cannot serve {_title(corpus)}, which {corpus.name} has; these can: {able}"
    if corpus.paired and reads_one_text:
        refusal += f". {entry.name} can read one text of each pair, with the setting `sees`"
    raise SentlabError(refusal)


def _title(corpus: CorpusInfo) -> str:
    title = task_named(corpus.form).title
    if not corpus.paired:
        return title
    return "pairs of texts" if corpus.form == FIRST_TASK else f"{title} for pairs of texts"
