"""MkDocs hooks that show the changelog and a notebook as pages, the latter with a link to download it."""

from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files
from nbconvert import MarkdownExporter
from traitlets.config import Config

_NOTEBOOK = "tutorials/sequences"


def on_files(files: Files, config: Any) -> Files:
    exporter = MarkdownExporter(Config(NbConvertBase={"display_data_priority": ["image/png", "text/plain"]}))
    text, made = exporter.from_filename(f"{config.docs_dir}/{_NOTEBOOK}.ipynb")
    text = text.replace("\n", "\n\n[Download this notebook](sequences.ipynb){download}\n", 1)
    files.append(File.generated(config, f"{_NOTEBOOK}.md", content=text))
    for name, picture in made["outputs"].items():
        files.append(File.generated(config, f"tutorials/{name}", content=picture))
    changelog = Path(config.docs_dir).with_name("CHANGELOG.md").read_text("utf-8")
    files.append(File.generated(config, "changelog.md", content=changelog.replace("](docs/", "](")))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.src_uri == f"{_NOTEBOOK}.md":
        return markdown
    return markdown.replace("sequences.ipynb)", "sequences.md)").replace("../CHANGELOG.md", "changelog.md")
