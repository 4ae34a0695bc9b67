"""The flags and help of the commands that run studies and read their results."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from sentlab.commands.flags import (
    Address,
    AsJson,
    Changes,
    Folder,
    Gpus,
    MostSeeds,
    OneCorpus,
    Workers,
    above_zero,
    flag,
    load_workspace_plugins,
    seeds_asked,
)

Out = Annotated[Path | None, flag("The results folder. Default: a new one under studies/.", "DIR")]


def tune(
    grid: Annotated[
        str | None, flag("A grid's name or file. Default: the one in params.yaml.", "NAME|FILE", "--grid")
    ] = None,
    corpus: Annotated[list[str] | None, flag("Replace the grid's corpora. Repeatable.", "NAME")] = None,
    arm: Annotated[list[str] | None, flag("Keep only this arm. Repeatable.", "NAME")] = None,
    model: Annotated[list[str] | None, flag("Replace the arms by this model's defaults. Repeatable.", "NAME")] = None,
    vectors: Annotated[str | None, flag("Replace the grid's default word vectors.", "SOURCE")] = None,
    seeds: Annotated[
        str | None, flag("Train each arm this many times, or until its score is precise.", "N|auto")
    ] = None,
    most_seeds: MostSeeds = None,
    set_: Changes = None,
    out: Out = None,
    workers: Workers = None,
    address: Address = None,
    gpus: Gpus = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for an autoscaler if the cluster lacks resources.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the trials and their resources; train none.")
    ] = False,
) -> None:
    """Run a study: prepare its data, train its missing trials, print its table.

    Example: sentlab tune --grid sst2 --arm binb --arm rntn --seeds 5
    """
    from sentlab.commands.studies.tune import tune
    from sentlab.pipeline.runners.request import requested
    from sentlab.pipeline.studies.arms import Overrides
    from sentlab.pipeline.workspace import Workspace

    overrides = Overrides(
        corpus or (), arm or (), model or (), vectors, assignments=set_ or (), **seeds_asked(seeds, most_seeds)
    )
    tune(grid, overrides, out, requested(Workspace.find().params, address, gpus, wait, workers), dry_run)


def demo(out: Out = None, workers: Workers = None, gpus: Gpus = None) -> None:
    """Run the whole pipeline on a built-in synthetic corpus, with no network.

    Example: sentlab demo
    """
    from sentlab.commands.studies.demo import demo
    from sentlab.pipeline.runners.request import Request

    where: dict[str, Any] = {} if gpus is None else {"gpu_share": gpus, "require_gpu": gpus > 0}
    request = Request(use_ray="never" if workers == 0 else "always", most_workers=workers or None, **where)
    demo(out, request)


def models(name: Annotated[str | None, typer.Argument(help="Explain this model's settings.")] = None) -> None:
    """List what can be trained, and each model's settings.

    Example: sentlab models rntn
    """
    from sentlab.commands.studies.model_list import print_models, print_settings

    load_workspace_plugins()
    print_settings(name) if name else print_models()


def verify(
    model: Annotated[str, typer.Argument(metavar="MODEL")],
    set_: Annotated[list[str] | None, flag("Change a setting. Repeatable.", "KEY=VALUE", "--set")] = None,
) -> None:
    """Check that a model, such as your plugin's, keeps the contract that every model must.

    Example: sentlab verify lstm --set directions=1
    """
    from sentlab.commands.studies.verify import verify

    load_workspace_plugins()
    verify(model, set_ or ())


def compare(
    results: Folder,
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    against: Annotated[Path | None, flag("Take B from this other study.", "RESULTS")] = None,
    corpus: OneCorpus = None,
    metric: Annotated[str | None, flag("Any that summary.json has. Default: the study's.", "NAME")] = None,
    margin: Annotated[
        float | None,
        typer.Option(metavar="POINTS", callback=above_zero, help="Also test whether the gap is under this."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether arm A is better than arm B, and list every way in which they differ.

    Example: sentlab compare results/sst2 cnn-static cnn-rand
    """
    from sentlab.api.comparing import compare

    found = compare(results, a, b, against, corpus, metric, margin=margin)
    print(json.dumps(found.as_json()) if as_json else found)


def report(results: Folder) -> None:
    """Write report.html and the main table as Markdown, CSV and LaTeX, from a results folder alone.

    Example: sentlab report results/sst2
    """
    from sentlab.commands.studies.results import report

    report(results)


def predictions(
    results: Folder,
    arm: Annotated[str, typer.Argument(metavar="ARM")],
    corpus: OneCorpus = None,
    errors: Annotated[bool, typer.Option("--errors", help="Print only the wrong answers.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print an arm's answer to each test row on each seed, as CSV or JSON Lines.

    Example: sentlab predictions results/sst2 rntn --errors > errors.csv
    """
    from sentlab.commands.studies.results import print_predictions

    print_predictions(results, arm, corpus, errors, as_json)


def list_test_rows(results: Folder, corpus: OneCorpus = None, as_json: AsJson = False) -> None:
    """Print a study's test sentences as CSV, for another system to answer.

    Example: sentlab test-rows results/sst2 > test.csv
    """
    from sentlab.commands.studies.results import print_test_rows

    print_test_rows(results, corpus, as_json)


def import_predictions(
    results: Folder,
    file: Annotated[Path, typer.Argument(help="A table with `row`, `prediction` and perhaps `seed`.")],
    name: Annotated[str, flag("The new arm's name.", "NAME", "--name")],
    corpus: OneCorpus = None,
    fixed: Annotated[bool, typer.Option("--fixed", help="The system has no randomness, so one seed is all.")] = False,
) -> None:
    """Add another system's test predictions to a study, as an arm.

    Example: sentlab import results/sst2 answers.csv --name my-system
    """
    from sentlab.commands.studies.results import import_predictions

    import_predictions(results, file, name, corpus, fixed)


def log(
    results: Annotated[Path | None, typer.Argument(help="A results folder, such as one you pulled.")] = None,
) -> None:
    """Rebuild a results folder's MLflow runs, and fill in any that MLflow missed while it was down.

    Example: sentlab log results/sst2
    """
    from sentlab.commands.studies.tracking import log
    from sentlab.pipeline.studies.stored.results import Results
    from sentlab.pipeline.workspace import Workspace

    log(Workspace.find(), Results(results) if results else None)


def ui(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port, on 127.0.0.1. By default, the first free from 5000.")
    ] = None,
) -> None:
    """Serve the MLflow UI on this workspace's runs.

    Example: sentlab ui --port 5001
    """
    from sentlab.commands.studies.tracking import serve_ui
    from sentlab.pipeline.workspace import Workspace

    serve_ui(Workspace.find(), port)
