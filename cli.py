"""The command line. Each group of commands has its flags in its folder of sentlab/commands/."""

import atexit
import gc
import os
import sys
from collections.abc import Callable

import typer

from sentlab.commands.flags import EachFlagOnce
from sentlab.commands.program import as_a_command
from sentlab.commands.saved_models import flags as saved_models
from sentlab.commands.saved_models.suggest import suggest
from sentlab.commands.studies import flags as studies
from sentlab.commands.workspaces import flags as workspaces
from sentlab.stages.flags import stage

# In the order of --help.
_COMMANDS: dict[str, Callable[..., None]] = {
    "tune": studies.tune,
    "demo": studies.demo,
    "init": workspaces.init,
    "models": studies.models,
    "verify": studies.verify,
    "compare": studies.compare,
    "report": studies.report,
    "predictions": studies.predictions,
    "test-rows": studies.list_test_rows,
    "import": studies.import_predictions,
    "check": saved_models.check,
    "fit": saved_models.fit,
    "suggest": suggest,
    "export": saved_models.export,
    "predict": saved_models.predict,
    "generate": saved_models.generate,
    "score": saved_models.score,
    "serve": saved_models.serve,
    "bundle": saved_models.bundle,
    "status": workspaces.status,
    "prune": workspaces.prune,
    "log": studies.log,
    "ui": studies.ui,
    "upgrade": workspaces.upgrade,
    "stage": stage,
}

app = typer.Typer(
    help="Train and compare text models, with an interval on every score.\n\nExample: sentlab demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name, command in _COMMANDS.items():
    app.command(name, cls=EachFlagOnce)(command)


def main() -> None:
    # Importing torch and MLflow makes millions of objects, and by default the collector walks them again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # By default each idle BLAS thread spins for 2 ** 28 cycles, a tenth of a second, before it sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "22")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with as_a_command():
        app()


if __name__ == "__main__":
    main()
