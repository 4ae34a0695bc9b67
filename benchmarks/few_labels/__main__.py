import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.few_labels import timing
from benchmarks.few_labels.record import Record
from benchmarks.few_labels.scores import PARTS, tables
from benchmarks.few_labels.systems import EARLIER, SYSTEMS, Places, Run, carry_out
from sentlab.commands.program import as_a_command
from sentlab.pipeline.messages import SentlabError, counted, unknown
from sentlab.pipeline.training.machine import describe_machine

_TIME = "time"
_CORPORA = list(dict.fromkeys(name for part in PARTS.values() for name in part.corpora))


def main(
    parts: Annotated[list[str], typer.Argument(help=f"Some of {', '.join([*PARTS, _TIME])}.")],
    only: Annotated[str, typer.Option(help=f"Some corpora, with commas between: {', '.join(_CORPORA)}.")] = "",
    systems: Annotated[
        str | None, typer.Option(help=f"The systems to run, in order, or '' to only print: {', '.join(SYSTEMS)}.")
    ] = None,
    samples: Annotated[int, typer.Option(min=1, help="How many samples each corpus has.")] = 5,
    record: Annotated[Path | None, typer.Option(help="A file that keeps the runs. Those in it are skipped.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Also repeat the runs that are recorded.")] = False,
    earlier: Annotated[Path | None, typer.Option(help="An older checkout, such as one of commit 6c0820c.")] = None,
    peers_python: Annotated[Path, typer.Option(help="A Python that has setfit.")] = Path(sys.executable),
) -> None:
    """Score and time `fit` with few labels or none, and print Markdown. It needs SENTLAB_MIRROR.

    Example: python -m benchmarks.few_labels few none --only trec,mr --systems fit,fit-no-labels --record few.jsonl
    """
    _check("part", parts, [*PARTS, _TIME])
    corpora = _check("corpus", _listed(only), _CORPORA)
    usual = [name for name in SYSTEMS if earlier or name != EARLIER]
    names = _check("system", usual if systems is None else _listed(systems), SYSTEMS)
    if EARLIER in names and not (earlier and (earlier / "cli.py").is_file()):
        raise SentlabError("the system `earlier` needs a checkout of sentlab; give its folder as --earlier")
    places = Places(earlier and earlier.absolute(), peers_python.absolute())
    chosen = [part for name in parts if name in PARTS and (part := PARTS[name].only(corpora)).corpora]
    if not chosen and _TIME not in parts:
        raise SentlabError(f"these parts have none of the corpora {only}; leave out --only, or name another part")
    runs = [run for part in chosen for run in part.runs(samples) if run.system in names]
    print(describe_machine("cpu")["hardware"], end="\n\n", flush=True)
    with TemporaryDirectory() as folder:
        kept = Record(record or Path(folder, "record.jsonl"))
        failures = _run_all(sorted(runs, key=lambda run: (names.index(run.system), run.sample)), kept, again, places)
        for part in chosen:
            print(*tables(part, kept.read(), samples), sep="\n", end="\n\n", flush=True)
    for line in timing.measure(corpora or timing.USUAL, names, places) if _TIME in parts else ():
        print(line, flush=True)
    if failures:
        raise SentlabError(f"{counted(failures, 'run')} failed, as is said above; the tables have only the others")


def _run_all(runs: list[Run], record: Record, again: bool, places: Places) -> int:
    """Return how many failed. They take hours in all, so one failure does not stop the rest."""
    failures = 0
    for run in (run for run in runs if again or run not in record.read()):
        try:
            record.add(line := carry_out(run, places))
            print(*run, f"{line['accuracy']:.3f}", file=sys.stderr)
        except SentlabError as error:
            failures += 1
            print(*run, error, file=sys.stderr)
    return failures


def _listed(names: str) -> list[str]:
    return list(filter(None, names.split(",")))


def _check(kind: str, names: list[str], known: Collection[str]) -> list[str]:
    for name in (name for name in names if name not in known):
        raise unknown(kind, name, known)
    return names


with as_a_command():
    typer.run(main)
