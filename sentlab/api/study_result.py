"""A finished study, as Python gets it back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sentlab.api.calls import AnyPath, Plugins, as_list, check_numbers, plugin_paths, python_call
from sentlab.api.comparing import Comparison, compare
from sentlab.pipeline.analysis.arms import find_arm
from sentlab.pipeline.analysis.diagnostics import Diagnostics
from sentlab.pipeline.analysis.summary import Summary, summarise
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.report.findings import findings
from sentlab.pipeline.report.main_table import TEXT_COLUMNS, corpus_title, main_table, notes
from sentlab.pipeline.report.tables import table_record
from sentlab.pipeline.report.text import as_string, show_summary
from sentlab.pipeline.studies.stored.layouts import PAGE_ALONE
from sentlab.pipeline.studies.stored.results import PAGE, Results
from sentlab.pipeline.user_folders.moving import holding
from sentlab.pipeline.user_folders.writing import rewriting
from sentlab.pipeline.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from sentlab.pipeline.saved_models.classifier import Classifier

_CELL = "padding: 0.2em 0.6em; white-space: nowrap; text-align:"


@dataclass(frozen=True, repr=False)
class StudyResult:
    """The scores of a study's arms. Print it to read its table.

    Attributes:
        folder: The results folder.
        summary: The `Summary`, which holds all that summary.json does.
    """

    folder: Path
    summary: Summary
    # What `export` needs in order to find the weights and the models' code.
    _workspace: Workspace | None = field(default=None, kw_only=True)
    _plugins: Plugins = field(default=None, kw_only=True)
    _index: Any = field(default=None, kw_only=True, compare=False)  # of the test rows, in the user's DataFrame

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each arm on each corpus, with the columns of table.csv. Scores are fractions."""
        import pandas as pd

        frame = pd.DataFrame([table_record(row, self.summary.metric_on(row.corpus)) for row in self.summary.rows])
        return frame.astype(dict.fromkeys(("sd", "published", "difference_from_best", "p_holm"), float))

    @property
    def report(self) -> Path:
        """The path of report.html, which is written now if the folder lacks it."""
        results = self._results()
        if not (self.folder / PAGE).exists():
            from sentlab.pipeline.report.page import write_page

            with rewriting(self.folder, PAGE_ALONE) as draft:
                write_page(results, self.summary, draft.folder)
        return self.folder / PAGE

    def compare(
        self,
        a: str,
        b: str,
        *,
        against: "StudyResult | AnyPath | None" = None,
        corpus: str | None = None,
        metric: str | None = None,
        margin: float | None = None,
    ) -> Comparison:
        """Say whether arm `a` is better than arm `b`, which may be from the other study `against`.

        With a `margin`, in points, also say whether they are `equivalent`: the gap is shown to be under that.
        """
        with python_call():
            check_numbers(margin=margin)
            other = against._results().folder if isinstance(against, StudyResult) else against
            folder = Path(other).expanduser() if other else None
            return compare(self._results().folder, a, b, folder, corpus, metric, margin)

    def predictions(self, arm: str, *, corpus: str | None = None) -> "pd.DataFrame":
        """Return an arm's answer to each test row on each seed: text, label, prediction, probability and seed.

        The probability is the prediction's; imported arms have none, and nor have lists of labels or tags.
        Pairs also have `pair`, and tagged sentences `tokens`. After `fit` on a DataFrame, the rows keep its
        index. Otherwise the index only counts them.
        For a language model, the columns are text, predicted_tokens, log_probability and seed.
        """
        import pandas as pd

        with python_call():
            seeds = list(predictions_by_seed(self._results(), arm, corpus))
        frames = (pd.DataFrame(columns, self._index).drop(columns="row") for columns in seeds)
        table = pd.concat(frames, ignore_index=self._index is None)
        return table.astype({"probability": float}) if "probability" in table else table

    def export(self, arm: str, out: AnyPath, *, corpus: str | None = None, all_data: bool = False) -> "Classifier":
        """Save an arm as a model that stands alone, and return it. `all_data` trains anew on all but a test split."""
        from sentlab.api.exporting import export

        with python_call():
            return export(
                self._results(), arm, corpus, Path(out).expanduser(), all_data, self._workspace, self._plugins
            )

    def _results(self) -> Results:
        """Return the folder's results, unless a later run has put others there, which `table` would not match."""
        results = Results(self.folder)
        if not {trial for row in self.summary.rows for trial in row.trials or ()} <= set(results.study.trial_ids()):
            raise SentlabError(f"{self.folder} now holds a later study; open that with sentlab.results")
        return results

    def __repr__(self) -> str:
        return as_string(lambda console: show_summary(self.summary, console))

    def _repr_html_(self) -> str:
        return "".join(map(self._html_of, self.summary.corpora))

    def _html_of(self, corpus: str) -> str:
        headings, rows = main_table(self.summary, corpus)
        sides = ["left" if heading in TEXT_COLUMNS else "right" for heading in headings]

        def line(tag: str, cells: list[str]) -> str:
            pairs = zip(sides, map(escape, cells), strict=True)
            return "<tr>" + "".join(f'<{tag} style="{_CELL} {s}">{cell}</{tag}>' for s, cell in pairs) + "</tr>"

        body = "".join(line("td", row) for row in rows)
        found = "".join(f"<li>{escape(finding)}</li>" for finding in findings(self.summary, corpus))
        return (
            f"<p><b>{escape(corpus_title(self.summary.corpora[corpus]))}</b></p>"
            f'<div style="overflow-x: auto"><table><thead>{line("th", headings)}</thead>'
            f"<tbody>{body}</tbody></table></div>"
            f"<p><small>{escape(' '.join(notes(self.summary, corpus)))}</small></p><ul>{found}</ul>"
        )


def results(folder: AnyPath, *, plugins: Plugins = None) -> StudyResult:
    """Open a results folder that `tune`, `fit` or `dvc repro` wrote. `plugins` are for `export`, or a task."""
    path = Path(folder).expanduser().absolute()
    with python_call(), holding(path):
        if plugins:
            load_plugins(plugin_paths(Workspace.find(), plugins))
        return StudyResult(path, summarise(Results(path)), _plugins=as_list(plugins))


def predictions_by_seed(results: Results, name: str, corpus: str | None) -> Iterator[dict[str, list]]:
    """Yield the columns of an arm's test predictions, one seed at a time."""
    arm = find_arm(results, results.corpus_named(corpus), name)
    inputs, diagnostics = inputs_of(results.test_rows(arm.corpus)).to_pydict(), Diagnostics.on(arm.form)
    for seed, found in enumerate(arm.predictions):
        yield inputs | diagnostics.columns(arm, found) | {"seed": [seed] * len(found.rows)}


def inputs_of(test_rows: "pa.Table") -> "pa.Table":
    """Return the test rows' numbers, and what a model reads of them."""
    return test_rows.select([name for name in ("row", "text", "pair", "tokens") if name in test_rows.column_names])
