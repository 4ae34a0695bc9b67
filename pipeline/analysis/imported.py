"""Read another system's test predictions, and keep them in a results folder as an arm."""

import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..messages import SentlabError, option
from ..storage import write_json, write_table
from ..studies.stored.results import Results
from ..user_files.formats.tables import read_rows
from ..user_folders.manifest import Layout
from ..user_folders.writing import rewriting
from .arms import IMPORTED
from .diagnostics import Diagnostics

_LAYOUT = Layout("an imported arm", "arm.json", ("arm.json", "predicted.arrow"))
PREDICTION = "prediction"


def import_arm(results: Results, corpus: str, name: str, file: Path, fixed: bool) -> int:
    """Store a file of predictions as an arm, replacing any imported under that name. Return its number of seeds."""
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise SentlabError(f"{name!r} cannot name an arm; use letters, digits and . + - _")
    if name in [*(row.arm for row in results.study.rows), *(ensemble.arm for ensemble in results.study.ensembles)]:
        raise SentlabError(f"this study already has an arm {name!r}; choose another {option('name')}")
    diagnostics = Diagnostics.on(results.form(corpus))
    diagnostics.require_comparable()
    by_seed = _read(file, results.test_rows(corpus), diagnostics)
    if fixed and len(by_seed) > 1:
        raise SentlabError(
            f"{option('fixed', True)} is for a system with no randomness, but {file} has {len(by_seed)} seeds"
        )
    with rewriting(results.home / IMPORTED / corpus / name, _LAYOUT) as draft:
        write_table(draft.folder / "predicted.arrow", pa.table({"by_seed": by_seed}))
        write_json(draft.folder / "arm.json", {"test_rows": results.test_rows_hash(corpus), "fixed": fixed})
    return len(by_seed)


def _read(file: Path, rows: pa.Table, diagnostics: Diagnostics) -> list[list[Any]]:
    by_seed: dict[str, dict[str, Any]] = {}
    wanted = list(map(str, rows["row"].to_pylist()))
    known = dict(zip(wanted, rows["length"].to_pylist(), strict=True))
    for place, cells in read_rows(file, required=("row", PREDICTION)):
        row, answer = cells["row"].strip(), cells[PREDICTION].strip()
        answers = by_seed.setdefault(cells.get("seed", "").strip(), {})
        if row not in known or row in answers:
            problem = "is given twice; add a `seed` column for repeated trials" if row in known else "is not a test row"
            raise SentlabError(f"{file}, {place}: row {row!r} {problem}")
        answers[row] = diagnostics.read_answer(answer, known[row], f"{file}, {place}")
    for seed, answers in (by_seed or {"": {}}).items():
        if len(answers) < len(rows):
            counts = f"{len(answers):,} of the {len(rows):,} test rows"
            if seed:
                counts += f" for seed {seed}"
            raise SentlabError(f"{file} has {counts}; `sentlab test-rows` lists them all")
    return [[answers[row] for row in wanted] for answers in by_seed.values()]
