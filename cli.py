"""The command line. Commands import what they need when they run, so that --help answers at once."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.errors import errors_as_messages

app = typer.Typer(
    help="Compare sentence classifiers, with error bars.\n\nExample: sentlab demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _option(text: str, metavar: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


@app.command()
def tune(
    grid: Annotated[
        str | None, _option("A grid's name or file. Default: the one in params.yaml.", "NAME|FILE", "--grid")
    ] = None,
    corpus: Annotated[list[str] | None, _option("Replace the grid's corpora. Repeatable.", "NAME")] = None,
    arm: Annotated[list[str] | None, _option("Keep only this arm. Repeatable.", "NAME")] = None,
    model: Annotated[
        list[str] | None, _option("Replace the arms by this model's defaults. Repeatable.", "NAME")
    ] = None,
    vectors: Annotated[str | None, _option("Replace the grid's default word vectors.", "SOURCE")] = None,
    seeds: Annotated[int | None, typer.Option(min=1, metavar="N", help="Train each arm this many times.")] = None,
    set_: Annotated[list[str] | None, _option("Change a setting. Repeatable.", "[ARM.]KEY=VALUE", "--set")] = None,
    out: Annotated[Path | None, _option("The results folder. Default: a new one under studies/.", "DIR")] = None,
) -> None:
    """Run a study: prepare its data, train its missing trials, print its table.

    Example: sentlab tune --grid sst2 --arm binb --arm rntn --seeds 5
    """
    from pipeline.sweep.arms import Overrides
    from stages.tune import tune

    tune(grid, Overrides(corpus or (), arm or (), model or (), vectors, seeds, set_ or ()), out)


@app.command()
def demo(
    out: Annotated[Path | None, _option("The results folder. Default: a new one under studies/.", "DIR")] = None,
) -> None:
    """Run the whole pipeline on a built-in synthetic corpus, with no network.

    Example: sentlab demo
    """
    from pipeline.sweep.arms import Overrides
    from stages.tune import tune

    tune("demo", Overrides(), out)
    print(
        "\nTry next (in a clone, after `source .venv/bin/activate`):\n"
        "  sentlab ui                   browse these runs in MLflow\n"
        "  sentlab models               see what can be trained\n"
        "  sentlab tune --grid sst2     the same on the real SST-2; in a workspace, `dvc repro` does it too"
    )


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a workspace, in git or not, where `dvc repro` runs the sst2 grid.

    Example: sentlab init my-study
    """
    from stages.init import init_workspace

    init_workspace(folder)
    print(f"Made a workspace in {folder}. Run `dvc repro` there; params.yaml names the grid.")


@app.command()
def models(name: Annotated[str | None, typer.Argument(help="Explain this model's settings.")] = None) -> None:
    """List what can be trained, and each model's settings.

    Example: sentlab models rntn
    """
    from pipeline.report.model_list import print_models, print_settings

    _load_plugins()
    print_settings(name) if name else print_models()


@app.command()
def verify(
    model: Annotated[str, typer.Argument(metavar="MODEL")],
    set_: Annotated[list[str] | None, _option("Change a setting. Repeatable.", "KEY=VALUE", "--set")] = None,
) -> None:
    """Check that a model, such as your plugin's, keeps the contract that every model must.

    Example: sentlab verify lstm --set directions=1
    """
    from stages.verify import verify

    _load_plugins()
    verify(model, set_ or ())


def _load_plugins() -> None:
    from pipeline.models.plugins import load_plugins
    from pipeline.workspace import Workspace

    load_plugins(Workspace.find().plugins)


@app.command()
def ui(port: Annotated[int, typer.Option(min=1, max=65535, help="The port, on 127.0.0.1.")] = 5000) -> None:
    """Serve the MLflow UI on this workspace's runs.

    Example: sentlab ui --port 5001
    """
    from pipeline.sweep.ui import serve_ui
    from pipeline.workspace import Workspace

    serve_ui(Workspace.find(), port)


def main() -> None:
    with errors_as_messages():
        app()


if __name__ == "__main__":
    main()
