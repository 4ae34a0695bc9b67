"""Score a saved model on a labelled file, alone or against another."""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sentlab.commands.terminal import plain_console
from sentlab.pipeline.analysis.assessment import Declines
from sentlab.pipeline.analysis.comparison import Judgement
from sentlab.pipeline.fitting.folder import seen_in_training
from sentlab.pipeline.forms.base import checked_metric
from sentlab.pipeline.messages import SentlabError, counted, nearest, option, unknown
from sentlab.pipeline.metrics.metric import METRICS
from sentlab.pipeline.portable.tasks import task_named
from sentlab.pipeline.report.fitted.declining import what_it_declines
from sentlab.pipeline.report.text import new_table
from sentlab.pipeline.report.wording import (
    in_points,
    interval,
    p_text,
    percent,
    points_of,
    printable,
    signed_interval,
    with_unit,
)
from sentlab.pipeline.saved_models.classifier import Classifier
from sentlab.pipeline.saved_models.scorers import Scorer
from sentlab.pipeline.saved_models.scoring import Marked, judge, scorer_of
from sentlab.pipeline.storage import Json
from sentlab.pipeline.user_files.accounting import columns_read, file_problems
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import as_each_reads, read_to_score
from sentlab.pipeline.user_files.formats.header import plain_name
from sentlab.pipeline.user_files.labelled import LabelledFile
from sentlab.pipeline.user_files.together.grouping import keys_of, together
from sentlab.pipeline.user_files.together.spare import NONE, spare_places

Named = tuple[str, Classifier]
_CAUTION = "The intervals count only the sampling of these rows."
_UNKNOWN = "Rows that a model was trained on flatter it."


def score(model: Named, path: Path, wanted: ReadOptions, min_confidence: float | None, as_json: bool) -> None:
    (scorer,) = _scorers([model], wanted, min_confidence)
    classifier, file = model[1], _labelled_files(path, wanted, [model])[0]
    rows, groups, seen = file.rows, _groups(file, wanted), seen_in_training(classifier, file)
    marked = Marked.of(scorer, rows, groups)
    found = marked.as_json() | _apart_from(seen, marked) | marked.scorer.facts_of_texts(rows)
    if as_json:
        return print(json.dumps({"rows": len(rows)} | found))
    print(f"{classifier.title}, on {len(rows):,} rows of {path.name}", "", *_score_lines(scorer, found), "", sep="\n")
    if found["classes"]:
        _print_classes(found, marked.scorer.cases)
        print()
    print(_CAUTION if seen is not None else f"{_CAUTION} {_UNKNOWN}")


def _other(models: Sequence[Named], wanted: ReadOptions) -> str | None:
    """Return the label of out-of-scope rows. It is the file's, and so one for both models."""
    return next(filter(None, [wanted.other, *(classifier.other for _, classifier in models)]), None)


def _scorers(models: Sequence[Named], wanted: ReadOptions, min_confidence: float | None) -> list[Scorer]:
    for _, classifier in models:
        classifier.narrowing(min_confidence, None)  # which refuses it for a model without probabilities
    return [scorer_of(classifier, _other(models, wanted), min_confidence) for _, classifier in models]


def _apart_from(seen: np.ndarray | None, marked: Marked) -> Json:
    """Return how many rows the model was trained on, if that is known, and its scores on the others."""
    if seen is None or not seen.any() or seen.all():
        return {"seen": None if seen is None else int(seen.sum())}
    new = np.flatnonzero(~seen)
    copies = None if marked.copies is None else marked.copies[new]
    on_new_rows = replace(marked, answers=marked.answers.take(new), copies=copies).as_json()["metrics"]
    return {"seen": int(seen.sum()), "on_new_rows": on_new_rows}


def _print_classes(found: Json, counts: str) -> None:
    table = new_table(label="wrap", **{counts: "right"}, recall="right", precision="right", F1="right")
    for row in found["classes"]:
        rates = (percent(row[name]["mean"]) if row[name] else "" for name in ("recall", "precision", "f1"))
        table.add_row(printable(row["class"]), f"{row['recall']['cases'] if row['recall'] else 0:,}", *rates)
    plain_console().print(table)


def score_against(
    models: Sequence[Named],
    path: Path,
    wanted: ReadOptions,
    metric: str | None,
    min_confidence: float | None,
    as_json: bool,
) -> None:
    """Score two models on the same rows, and say whether one is better."""
    names = [name for name, _ in models]
    if len({(classifier.task, classifier.paired) for _, classifier in models}) > 1:
        kinds = ["pairs of texts" if model.paired else task_named(model.task).title for _, model in models]
        kinds = kinds if kinds[0] != kinds[1] else [task_named(model.task).title for _, model in models]
        raise SentlabError(f"{names[0]} is for {kinds[0]}, and {names[1]} for {kinds[1]}; compare two of a kind")
    scorer_of(models[0][1]).require_comparable(models[1][1], names)
    chosen_by = (classifier.about["provenance"].get("metric") for _, classifier in models)
    metric = metric or next(filter(None, chosen_by), None)
    for name, classifier in models:
        metric = checked_metric(classifier.form, metric, name)
    assert metric
    scorers, files = _scorers(models, wanted, min_confidence), _labelled_files(path, wanted, models)
    rows, copies = files[0].rows, _groups(files[0], wanted)
    first, second = (Marked.of(scorer, its.rows, copies) for scorer, its in zip(scorers, files, strict=True))
    seen = [seen_in_training(classifier, files[0]) for _, classifier in models]
    if first.form.classes == second.form.classes:
        second = replace(second, form=first.form)  # so that BLEU cuts both models' outputs the same way
    judged = judge(names, first.scores[metric], second.scores[metric], metric, copies)
    found = [marked.as_json() | _apart_from(its, marked) for marked, its in zip((first, second), seen, strict=True)]
    if as_json:
        gap = {key: getattr(judged, key) for key in ("metric", "difference", "low", "high", "p", "winner")}
        return print(json.dumps({"rows": len(rows)} | found[0] | gap | {"against": found[1]}))
    unit = "distinct text" if not (wanted.group or spare_places(files[0])) else "group"
    distinct = "" if copies is None else f" ({counted(judged.cases, unit)})"
    print(f"On {counted(len(rows), 'row')} of {path.name}{distinct}:\n")
    for name, scorer, its in zip(names, scorers, found, strict=True):
        print(f"{name}: {scorer.classifier.title}", *(f"  {line}" for line in _score_lines(scorer, its)), sep="\n")
    caution = f"{_CAUTION} {_UNKNOWN}" if any(its is None for its in seen) else _CAUTION
    print("", *_verdict_lines(judged), "", caution, sep="\n")


def _groups(file: LabelledFile, wanted: ReadOptions) -> np.ndarray | None:
    """Return the groups that `fit` would make of the rows, or None if each stands alone."""
    groups = together([file], keys_of(file.rows), np.arange(len(file.rows)), wanted.group, {}).groups
    return groups if groups.max() + 1 < len(groups) else None


def _labelled_files(path: Path, wanted: ReadOptions, models: Sequence[Named]) -> list[LabelledFile]:
    """Return the file as each model reads it. It is refused if no model knows any of its labels."""
    out_of_scope = set(filter(None, [_other(models, wanted)]))
    known = {label for _, classifier in models for label in classifier.labels} | out_of_scope
    trained_on = {role: name for _, classifier in reversed(models) for role, name in classifier.columns.items()}
    first, scorers = models[0][1], [scorer_of(classifier) for _, classifier in models]
    asked = replace(wanted, group=None) if wanted.group == NONE else wanted
    file = read_to_score(path, asked, first.task, first.paired, known, trained_on)
    by_model = as_each_reads(file, wanted, [classifier.columns for _, classifier in models])
    files = [scorer.as_read(path, its) for scorer, its in zip(scorers, by_model, strict=True)]
    if not wanted.text and not any(classifier.inputs for _, classifier in models):
        _require_one_text_column(file, models)
    if said := columns_read(file.source, trained_on, wanted):
        print(said, file=sys.stderr)
    for problem in (*file_problems(file), *file.reader.problems_in_scoring(file)):
        print(f"warning: {problem.what} {problem.cure}", file=sys.stderr)
    if wanted.other and wanted.other not in file.labels:
        hint = unknown("label", wanted.other, file.labels)
        raise SentlabError(f"no row of {path} has the label that {option('other')} names: {hint}")
    refused = scorers[0].refused(file, known)
    for place, label in ((row.place, name) for row in file.rows for name in row.labels if name in refused):
        who = "the model has" if len(models) == 1 else "both models have"
        raise SentlabError(f"{path}, {place}: {who} an {unknown('label', label, known)}")
    for (name, classifier), its in zip(models, files, strict=True):
        lacking = scorers[0].unknown(its, its_own := {*classifier.labels, *out_of_scope})
        if missed := [row for row in its.rows if not lacking.isdisjoint(row.labels)]:
            example = next(label for label in missed[0].labels if label in lacking)
            what = f"{counted(len(missed), 'row')} with a label that it does not know, such as {example!r}"
            print(f"warning: {name} is counted wrong on {what}{_hint(example, its_own, its)}", file=sys.stderr)
    return files


def _hint(label: str, known: set[str], file: LabelledFile) -> str:
    hint = f"; did you mean {near!r}?" if (near := nearest(label, known)) else "."
    if "other" not in file.reader.own_options:
        return hint
    return f"{hint} If it means 'none of these', give {option('other', shlex.quote(label))}."


def _require_one_text_column(file: LabelledFile, models: Sequence[Named]) -> None:
    present = set(map(plain_name, file.source.columns.names if file.source.columns else ()))
    columns = sorted({plain_name(classifier.columns.get("text", "")) for _, classifier in models} & present - {""})
    if len(columns) > 1:
        raise SentlabError(f"one model was trained on the column {columns[0]!r} and one on {columns[1]!r}; give --text")


def _score_lines(scorer: Scorer, found: Json) -> Iterator[str]:
    def figure(name: str, value: Json) -> str:
        return f"{with_unit(value['mean'], name)} (95% interval {interval(value, name)})"

    new = found.get("on_new_rows")
    if found["seen"]:
        which = f"{found['seen']:,} of these rows" if new else f"all {counted(found['seen'], 'row')}"
        yield f"It was trained on {which}, or on near-copies. Such rows flatter it."
    for name, value in found["metrics"].items():
        others = f"; on the other rows, {figure(name, new[name])}" if new else ""
        yield f"{METRICS[name].title}: {figure(name, value)}{others}"
    if declining := found.get("declining"):
        at = f"With a threshold of {scorer.threshold:g}, it" if scorer.threshold else "It"
        yield f"{at} {what_it_declines(Declines(**declining))}."
    if scorer.threshold and found["without_threshold"] != found["metrics"]:
        for name, value in found["without_threshold"].items():
            yield f"{METRICS[name].title} with no threshold: {figure(name, value)}"
    yield from scorer.lines(found)


def _verdict_lines(judged: Judgement) -> Iterator[str]:
    assert judged.p is not None
    ahead = judged.a if METRICS[judged.metric].merit(judged.difference) > 0 else judged.b
    gap, metric = points_of(judged.difference, judged.metric, judged.size), METRICS[judged.metric].title
    if judged.winner:
        yield f"{judged.winner} is better, by {gap}."
    elif judged.difference:
        yield f"These rows do not show which is better: the lead of {ahead}, {gap}, could be chance."
    else:
        yield f"These rows do not show which is better: their {metric} is the same."
    bounds = in_points(signed_interval(judged, judged.metric), judged.metric)
    yield f"{judged.a} minus {judged.b}: 95% interval {bounds}, {p_text(judged.p)}."
