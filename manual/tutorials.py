"""Follow a tutorial as its reader does, and return it with the output that it gave, without warnings or progress.

In Markdown, a block with a `title` is a file to save. Other `sh` and `python` blocks are run, and a `text` block
straight after one holds what it printed. A picture with a title is a screenshot of the page that the title names.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

_BLOCK = re.compile(
    r'^```(?P<language>\w+)(?: title="(?P<file>[^"]+)")?\n(?P<code>.*?)^```\n(?P<output>\n```text\n.*?^```\n)?',
    re.DOTALL | re.MULTILINE,
)
_PICTURE = re.compile(r'!\[[^]]*]\((?P<picture>\S+) "(?P<page>[^"]+)"\)')
_PROGRAMS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}
_SECONDS = 1800


def _environment() -> dict[str, str]:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    author = {f"GIT_{role}_{part}": "reader" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    return os.environ | author | {"PATH": path}


def run_markdown(text: str, folder: Path) -> str:
    def follow(block: re.Match[str]) -> str:
        if block["file"]:
            (folder / block["file"]).write_text(block["code"], "utf-8")
        if block["file"] or block["language"] not in _PROGRAMS:
            return block[0]
        command = [*_PROGRAMS[block["language"]], block["code"]]
        done = subprocess.run(command, cwd=folder, env=_environment(), capture_output=True, text=True, timeout=_SECONDS)
        if done.returncode:
            raise RuntimeError(f"this block failed:\n{block['code']}\n{done.stdout}{done.stderr}")
        if not block["output"]:
            return block[0]
        lines = done.stdout.replace(f"{folder}/", "").strip("\n").splitlines()
        return block[0].removesuffix(block["output"]) + "\n".join(["\n```text", *map(str.rstrip, lines), "```\n"])

    return _BLOCK.sub(follow, text)


def take_pictures(tutorial: Path, folder: Path) -> None:
    for found in _PICTURE.finditer(tutorial.read_text("utf-8")):
        options = ["--headless", "--no-sandbox", "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND"]
        options += ["--window-size=960,900", f"--screenshot={tutorial.parent.absolute() / found['picture']}"]
        subprocess.run(["chromium", *options, (folder / found["page"]).as_uri()], check=True, capture_output=True)


def run_notebook(text: str, folder: Path) -> str:
    notebook = nbformat.reads(text, as_version=4)
    client = NotebookClient(notebook, timeout=_SECONDS, record_timing=False, coalesce_streams=True)
    client.execute(cwd=str(folder), env=_environment())
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return f"{nbformat.writes(notebook)}\n"
