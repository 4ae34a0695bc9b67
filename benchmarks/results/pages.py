"""The text of each file that shows the summaries, by its path."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from benchmarks import ROOT
from benchmarks.results import tables
from benchmarks.results.studies import KeptSummary
from sentlab.pipeline.report import figures
from sentlab.pipeline.report.verdict import attribution_sentences, interaction_sentences

_HEADLINE = ("binb", "cnn-rand", "cnn-static", "cnn-non-static", "tree-rnn", "rntn")
_MACROS = "study.md.jinja"
_NOTICE = "<!-- Written by `python -m benchmarks.results`. Edit benchmarks/results/templates/{} instead. -->\n"
_README_TABLE = re.compile(r"^\| Binary SST \|.*(\n\|.*)*", re.MULTILINE)


def pages(summaries: dict[str, KeptSummary]) -> dict[Path, str]:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    jinja = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    table, readme = tables.headline(summaries["sst2"], _HEADLINE), (ROOT / "README.md").read_text("utf-8")
    written = {ROOT / "README.md": _README_TABLE.sub(lambda _: table, readme)}
    studies = summaries | {"kim": summaries["kim"].updated_by(summaries["kim-more-seeds"])}
    for name in jinja.list_templates(filter_func=lambda name: name != _MACROS):
        text = jinja.get_template(name).render(studies=studies, runs=summaries, tables=tables, shares=_shares)
        written[ROOT / "docs/results" / name.removesuffix(".jinja")] = _NOTICE.format(name) + text
    return written


def picture(summaries: dict[str, KeptSummary]) -> dict[Path, str]:
    return {ROOT / "docs/results/shares.svg": figures.shares(summaries["attribution"].attribution[0])}


def _shares(summary: KeptSummary) -> str:
    return "\n".join(
        " ".join([f"- `{found.corpus}`:", *attribution_sentences(found), *interaction_sentences(found)])
        for found in summary.attribution
    )
