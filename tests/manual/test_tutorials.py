"""The README's Python and the tutorials, followed from an empty folder on fewer rows, seeds and epochs."""

import json
import re

import pytest

from manual import DOCS, ROOT
from manual.tutorials import run_markdown, run_notebook

on_real_data = pytest.mark.mirror


def smaller(text, changes):
    for old, new in changes.items():
        assert old in text, f"the page no longer has {old!r}"
        text = text.replace(old, new)
    return text


def without_output(name):
    return re.sub(r"```text\n.*?```", "```text\n```", (DOCS / "tutorials" / name).read_text("utf-8"), flags=re.DOTALL)


def test_files_are_saved_blocks_are_run_and_old_output_is_replaced(tmp_path):
    page = '```python title="a.py"\nprint(6 * 7)\n```\n\n```sh\npython a.py\n```\n\n```text\n{}\n```\n'
    assert run_markdown(page.format("old"), tmp_path) == page.format(42)


def test_a_command_that_fails_stops_the_tutorial(tmp_path):
    with pytest.raises(RuntimeError, match="this block failed"):
        run_markdown("```sh\nfalse\ntrue\n```\n", tmp_path)


@on_real_data
def test_the_readmes_python(tmp_path):
    (code,) = re.findall(r"```python\n.*?```\n", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    assert len(code.splitlines()) <= 12
    code = smaller(code, {".sample(1000,": ".head(400).sample(150,"})
    assert run_markdown(f"{code}\n```text\n```\n", tmp_path).endswith("\ncard_arrival\n```\n")
    assert (tmp_path / "my-model/classifier.json").exists()


@on_real_data
def test_ship_a_classifier(tmp_path):
    page = smaller(without_output("ship-a-classifier.md"), {".sample(60,": ".sample(12,"})
    done = run_markdown(page, tmp_path)
    assert "121 lines = 1 in the header + 120 read" in done
    assert "support/model minus support/earlier/1/model" in done
    assert '{"text": "My top-up did not go through", "label": ' in done


@on_real_data
def test_test_an_idea(tmp_path):
    changes = {"seeds: 5\n": "seeds: 2\n", "{frozen: true}": "{frozen: true, epochs: 1}"}
    done = run_markdown(smaller(without_output("test-an-idea.md"), changes), tmp_path)
    frozen, tuned = re.findall(r"^  (\S+) points, 95% interval", done, re.MULTILINE)
    assert float(frozen) > 0 and frozen != tuned
    assert r"\label{tab:idea-trec}" in done


@on_real_data
def test_the_notebook(tmp_path):
    changes = {"ROWS = 2000": "ROWS = 100", "seeds=3": "seeds=2", r"\"epochs\": 4": r"\"epochs\": 1"}
    done = json.loads(run_notebook(smaller((DOCS / "tutorials/sequences.ipynb").read_text("utf-8"), changes), tmp_path))
    outputs = [output for cell in done["cells"] for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert "with attention: BLEU" in json.dumps(outputs)
