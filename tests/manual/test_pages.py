import ast
import re
import subprocess
import sys

import pytest

import sentlab
from manual import DOCS, ROOT, reference
from sentlab.pipeline.metrics.metric import METRICS
from sentlab.pipeline.portable.tasks import all_tasks
from sentlab.pipeline.report.per_task.base import TaskReport

GLOSSARY = (DOCS / "glossary.md").read_text("utf-8")
SYNONYMS = [word for words in re.findall(r"Elsewhere:\s([^.]+)\.", GLOSSARY) for word in re.split(r",\s", words)]
SYNONYM = re.compile("|".join(rf"\b{word.removesuffix('s')}s?\b" for word in SYNONYMS), re.IGNORECASE)


def test_the_reference_is_what_the_source_gives():
    for path, text in reference.pages().items():
        assert path.read_text("utf-8") == text, "run `make docs`"


def test_the_reference_has_every_public_name():
    written = "".join(reference.pages().values())
    assert [name for name in sentlab.__all__ if f"\n### `{name}`\n" not in written] == []


def test_the_site_builds_with_no_broken_link_and_shows_the_notebook(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "tutorials/sequences.html").read_text("utf-8").count('<img alt="png"') == 2


def test_the_readmes_links_lead_somewhere():
    links = re.findall(r"]\(([^):#]+)(?:#([^)]+))?\)", (ROOT / "README.md").read_text("utf-8"))
    assert len(links) > 10
    for path, anchor in links:
        headings = re.findall(r"^#+ (.*)", (ROOT / path).read_text("utf-8"), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def prose_of(path):
    """What a user reads of a file: no code, and of Python only the strings that are sentences."""
    text = path.read_text("utf-8")
    if path.suffix == ".py":
        tree = ast.parse(text)
        docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
        strings = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
        text = "\n".join(string for string in strings if isinstance(string, str) and " " in string)
    return re.sub(r"```.*?```|`[^`\n]*`|{%.*?%}|{{.*?}}", "", text, flags=re.DOTALL)


@pytest.mark.parametrize(
    "patterns",
    [
        ("README.md", "docs/*/*.md", "docs/[!g]*.md"),
        ("cli.py", "sentlab/[ac]*/**/*.py", "pipeline/**/*.py", "pipeline/**/*.html"),
    ],
    ids=["pages", "messages and reports"],
)
def test_no_synonym_of_a_glossary_word_is_used(patterns):
    assert SYNONYM.search("two Datasets") and SYNONYM.search("an embedding")
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert len(paths) > 30
    assert {str(path): found for path in paths if (found := SYNONYM.findall(prose_of(path)))} == {}


def test_the_glossary_has_each_term_that_the_report_explains():
    terms = re.findall("<dt>([^{]*?)</dt>", (ROOT / "pipeline/report/templates/terms.html").read_text("utf-8"))
    for report in (TaskReport.of(task.name) for task in all_tasks()):
        terms += [*report.baselines, *(METRICS[metric].title for metric in report.terms)]
    assert {"arm", "majority", "kappa"} <= set(terms)
    assert [term for term in terms if not re.search(f"^### {term}$|`{term}`", GLOSSARY, re.I | re.M)] == []
