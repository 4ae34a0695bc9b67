from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from manual import reference, tutorials

app = typer.Typer(add_completion=False, no_args_is_help=True)


@app.command("reference")
def write_reference() -> None:
    """Write docs/reference from the docstrings."""
    for path, text in reference.pages().items():
        path.write_text(text, "utf-8")


@app.command()
def rerun(pages: Annotated[list[Path], typer.Argument(help="Tutorials, as Markdown or notebooks.")]) -> None:
    """Run tutorials, and put their new output and pictures in them."""
    for page in pages:
        with TemporaryDirectory() as folder:
            if page.suffix == ".ipynb":
                text = tutorials.run_notebook(page.read_text("utf-8"), Path(folder))
            else:
                text = tutorials.run_markdown(page.read_text("utf-8"), Path(folder))
                tutorials.take_pictures(page, Path(folder))
        page.write_text(text, "utf-8")


app()
