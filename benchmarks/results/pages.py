"""The text of each file that shows the summaries, by its path."""

import re
from pathlib import Path

from jinja2 import StrictUndefined, Template

from benchmarks import ROOT
from benchmarks.results import tables
from benchmarks.results.studies import KeptSummary
from sentlab.pipeline.report import figures
from sentlab.pipeline.report.verdict import attribution_sentences, interaction_sentences

_HEADLINE = ("binb", "cnn-rand", "cnn-static", "cnn-non-static", "tree-rnn", "rntn")
_README_TABLE = re.compile(r"^\| Binary SST \|.*(\n\|.*)*", re.MULTILINE)


def pages(summaries: dict[str, KeptSummary]) -> dict[Path, str]:
    source = Path(__file__).with_name("results.md.jinja").read_text("utf-8")
    template = Template(source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    table, readme = tables.headline(summaries["sst2"], _HEADLINE), (ROOT / "README.md").read_text("utf-8")
    return {
        ROOT / "docs/results.md": template.render(studies=summaries, tables=tables, shares=_shares),
        ROOT / "README.md": _README_TABLE.sub(lambda _: table, readme),
    }


def picture(summaries: dict[str, KeptSummary]) -> dict[Path, str]:
    return {ROOT / "docs/shares.svg": figures.shares(summaries["attribution"].attribution[0])}


def _shares(summary: KeptSummary) -> str:
    return "\n".join(
        " ".join([f"- `{found.corpus}`:", *attribution_sentences(found), *interaction_sentences(found)])
        for found in summary.attribution
    )
