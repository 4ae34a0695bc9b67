"""Another system's test predictions, kept in a results folder as an arm."""

import json
import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..forms.base import LABEL, LM, SEQ2SEQ, TAGS, Form
from ..forms.predictions import Predictions
from ..messages import SentlabError, unknown
from ..portable.text.tokens import plain_spaces
from ..storage import read_json, read_table, write_json, write_table
from ..studies.stored.results import Results
from ..user_files.formats.tables import read_rows
from ..user_folders.manifest import Layout
from ..user_folders.moving import settle
from ..user_folders.writing import rewriting

_FOLDER = "imported"
_IMPORTED = Layout("an imported arm", "arm.json", ("arm.json", "predicted.arrow"))
PREDICTION = "prediction"


def import_arm(results: Results, corpus: str, name: str, file: Path, fixed: bool) -> int:
    """Store a file of predictions as an arm, replacing any imported under that name. Return its number of seeds."""
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise SentlabError(f"{name!r} cannot name an arm; use letters, digits and . + - _")
    if name in [*(row.arm for row in results.study.rows), *(ensemble.arm for ensemble in results.study.ensembles)]:
        raise SentlabError(f"this study already has an arm {name!r}; choose another --name")
    if results.form(corpus).name == LM:
        raise SentlabError(
            "another system's perplexity rests on its own vocabulary, so it cannot be compared with these; "
            "add the model as a plugin instead"
        )
    by_seed = _read(file, results.test_rows(corpus), results.form(corpus))
    if fixed and len(by_seed) > 1:
        raise SentlabError(f"--fixed is for a system with no randomness, but {file} has {len(by_seed)} seeds")
    with rewriting(results.home / _FOLDER / corpus / name, _IMPORTED) as draft:
        write_table(draft.folder / "predicted.arrow", pa.table({"by_seed": by_seed}))
        write_json(draft.folder / "arm.json", {"test_rows": results.test_rows_hash(corpus), "fixed": fixed})
    return len(by_seed)


def _read(file: Path, rows: pa.Table, form: Form) -> list[list[Any]]:
    by_seed: dict[str, dict[str, Any]] = {}
    wanted = list(map(str, rows["row"].to_pylist()))
    known = dict(zip(wanted, rows["length"].to_pylist(), strict=True))
    for place, cells in read_rows(file, required=("row", PREDICTION)):
        row, answer = cells["row"].strip(), cells[PREDICTION].strip()
        answers = by_seed.setdefault(cells.get("seed", "").strip(), {})
        names = {LABEL: [answer], SEQ2SEQ: []}.get(form.name, _listed(answer))
        for name in (name for name in names if name not in form.classes):
            raise SentlabError(f"{file}, {place}: {unknown('class', name, form.classes)}")
        if row not in known or row in answers:
            problem = "is given twice; add a `seed` column for repeated trials" if row in known else "is not a test row"
            raise SentlabError(f"{file}, {place}: row {row!r} {problem}")
        if form.name == TAGS and len(names) != known[row]:
            raise SentlabError(f"{file}, {place} has {len(names)} tags for {known[row]} tokens; give each token one")
        numbers = list(map(form.classes.index, names))
        if form.name == SEQ2SEQ:
            answers[row] = plain_spaces(answer)
        else:
            answers[row] = numbers[0] if form.name == LABEL else numbers
    for seed, answers in (by_seed or {"": {}}).items():
        if len(answers) < len(rows):
            counts = f"{len(answers):,} of the {len(rows):,} test rows"
            if seed:
                counts += f" for seed {seed}"
            raise SentlabError(f"{file} has {counts}; `sentlab test-rows` lists them all")
    return [[answers[row] for row in wanted] for answers in by_seed.values()]


def _listed(cell: str) -> list[str]:
    """Return the names in a JSON list, or those that stand between spaces."""
    try:
        names = json.loads(cell)
    except ValueError:
        names = None
    return list(map(str, names)) if isinstance(names, list) else cell.split()


def imported_arms(results: Results, corpus: str) -> dict[str, tuple[list[Predictions], bool]]:
    arms = {}
    for folder in (results.home / _FOLDER / corpus).glob("[!.]*"):
        settle(folder)
    for path in sorted((results.home / _FOLDER / corpus).glob("[!.]*/arm.json")):
        about, tested = read_json(path), results.test_rows(corpus)
        if about["test_rows"] != results.test_rows_hash(corpus):
            raise SentlabError(f"{path.parent} was made for other test rows; delete it, and import it again")
        form, seeds = results.form(corpus), read_table(path.with_name("predicted.arrow"))["by_seed"]
        rows, labels = tested["row"].to_numpy(), form.targets(tested["label"])
        answers = (form.targets(pa.chunked_array([seed.values.cast(form.column_type)])) for seed in seeds)
        arms[path.parent.name] = [form.given(rows, labels, seed) for seed in answers], about["fixed"]
    return arms
