"""The main table as LaTeX that pastes into a paper."""

import re

from ..analysis.rows import SummaryRow
from ..analysis.summary import Summary
from ..metrics.metric import METRICS
from . import wording
from .main_table import TEXT_COLUMNS, corpus_title, main_table, mark_of, papers, settings_shown, what_is_shown
from .per_task.base import TaskReport

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
}
_CAPITALS = "cnn cr crf dcnn gru lm lstm mlp mpqa mr mv nb nbsvm ptb rae rnn rntn scan sick ssm svm tcn tdnn trec kn5"
# How papers spell the parts of names.
_SPELLINGS = {part: part.upper() for part in _CAPITALS.split()} | {
    "binb": "BiNB",
    "convs2s": "ConvS2S",
    "sst1": "SST-1",
    "sst2": "SST-2",
    "tfidf": "TF-IDF",
    "vec": "Vec",
    "vecavg": "VecAvg",
}
_HEADINGS = {"arm": "Model", "vs best": "Gap"}
_LAST_LATIN_LETTER = "ž"  # of those that pdfLaTeX reads with no set-up
_MARKS = {"~": r"\dagger", "=": r"\approx", "?": "?"}


def latex_table(summary: Summary, corpus: str) -> str:
    metric, rows = summary.metric_on(corpus), summary.rows_on(corpus)
    headings, cells = main_table(summary, corpus)
    by_heading = [dict(zip(headings, of_row, strict=True)) for of_row in cells]
    # The caption has the settings, and what all arms were trained on alike.
    alike = len({of_row["trained on"] for of_row in by_heading}) == 1
    headings = [name for name in headings if name != "settings" and not (name == "trained on" and alike)]
    titles = [
        _first_capital(METRICS[metric].title) if name == "test" else _HEADINGS.get(name, _first_capital(name))
        for name in headings
    ]
    body = [[_cell(name, of_row[name], row) for name in headings] for row, of_row in zip(rows, by_heading, strict=True)]
    label = re.sub(r"[^A-Za-z0-9]+", "-", "-".join(dict.fromkeys([summary.grid, corpus]))).strip("-")
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table*}\centering\footnotesize",
        rf"\begin{{tabular}}{{{''.join('l' if name in TEXT_COLUMNS else 'r' for name in headings)}}}",
        *(r"\toprule", _line(list(map(_text, titles))), r"\midrule", *map(_line, body), r"\bottomrule"),
        r"\end{tabular}",
        rf"\caption{{{_caption(summary, corpus, by_heading[0]['trained on'] if alike else '')}}}",
        rf"\label{{tab:{label}}}",
        r"\end{table*}",
    ]
    if max("".join(lines)) > _LAST_LATIN_LETTER:
        lines.insert(1, "% Some names are not in Latin letters, so use XeLaTeX or LuaLaTeX, with a font that has them.")
    return "\n".join(lines) + "\n"


def _readable(name: str) -> str:
    """Return "CNN-non-static" for "cnn-non-static"."""
    parts = re.split(r"([-+])", name)
    return _first_capital("".join(" + " if part == "+" else _SPELLINGS.get(part, part) for part in parts))


def _first_capital(text: str) -> str:
    return text if text == "chrF" else text[:1].upper() + text[1:]


def _text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(heading: str, text: str, row: SummaryRow) -> str:
    if heading == "vs best":
        if not (standing := row.against_best):
            return ""
        mark = _MARKS.get(mark_of(standing))
        # In maths a hyphen is a minus sign, and a comma takes a space unless it is in braces.
        gap = text.split()[-1].replace(",", "{,}")
        return f"${gap}$" + (rf"\rlap{{$^{{{mark}}}$}}" if mark else "")
    if heading in TEXT_COLUMNS:
        cell = _text(_readable(text) if heading == "arm" else text)
    else:
        cell = re.sub(r"(?<=\d)-", "--", re.sub(r"(?<!\d)-", "$-$", text))
    return rf"\textbf{{{cell}}}" if heading in ("arm", "test") and not row.against_best else cell


def _caption(summary: Summary, corpus: str, trained_on: str) -> str:
    rows, about = summary.rows_on(corpus), summary.corpora[corpus]
    name, title = about["info"]["name"], corpus_title(about)
    title = title if about["info"].get("own") else _readable(name) + title.removeprefix(name)
    parts = [_text(f"{title}. {what_is_shown(summary, corpus)}")]
    if standings := [row.against_best for row in rows if row.against_best]:
        parts.append("Bold is the best on the dev split. Gaps to it are paired, and tested with Holm's correction.")
        meanings = {
            "~": "The gap is within the noise.",
            "=": f"The gap is shown to be under {wording.margin_of(standings[0])}.",
            "?": "With one seed, the gap is not tested.",
        }
        parts += [f"$^{{{_MARKS[mark]}}}$~{meanings[mark]}" for mark in meanings if mark in map(mark_of, standings)]
    plain = [f"All models learn from {trained_on}."] if trained_on else []
    if any("node_accuracy" in row.metrics for row in rows):
        plain.append("Nodes is the accuracy on every labelled phrase.")
    if settings := [f"{_readable(row.arm)}: {shown}" for row in rows if (shown := settings_shown(row, rows))]:
        tuned = ", with * if chosen on the dev split" if any(row.tuning for row in rows) else ""
        plain.append(f"Settings{tuned}: {'; '.join(settings)}.")
    readable = [row.model_copy(update={"arm": _readable(row.arm)}) for row in rows]
    plain += [
        *TaskReport.on(about).how_scored(about),
        *papers(readable, summary.metric_on(corpus)),
        *wording.trial_warnings(readable),
        *wording.failures(summary),
    ]
    plain += [f"Word vectors: {source}." for source in summary.vectors.get(corpus, {})]
    if about["info"]["synthetic"]:
        plain.append("The corpus is synthetic.")
    return " ".join([*parts, *(_text(sentence.replace("`", "")) for sentence in plain)])
