"""A task for labels that are paths, such as billing/refund. An answer in the right branch earns half a point.

List this file under `plugins` in params.yaml, then run `sentlab fit tickets.csv --task taxonomy`.
"""

# mypy: disable-error-code="misc,call-arg"
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

import sentlab

sentlab.register_task("taxonomy", title="labels in branches", model="a router", emits=sentlab.Emits.CLASSES)


def branch_of(label: str) -> str:
    return label.partition("/")[0]


class PathReader(sentlab.Reader.of("label"), task="taxonomy"):
    summary = "a label in a branch for each text"

    def task_line(self, paired: bool) -> str:
        return f"The task is {self.summary}."

    def tidied(self, rows: list[Any], source: Any, wanted: Any) -> list[Any]:
        rows = super().tidied(rows, source, wanted)
        for row in rows:
            if "/" not in row.label:
                raise sentlab.SentlabError(f"{row.place}: {row.label!r} has no branch; write it as BRANCH/{row.label}")
        return rows


class PathMetrics(sentlab.TaskMetrics, task="taxonomy"):
    by_name = {"path_credit": sentlab.Metric("path credit")}


class PathForm(sentlab.Form.of("label"), task="taxonomy"):
    metrics = ("path_credit", "accuracy", "macro_f1")

    def credits(self, true: np.ndarray, given: np.ndarray | int) -> np.ndarray:
        branches = np.array([branch_of(label) for label in self.classes])
        return 0.5 * (branches[true] == branches[given]) + 0.5 * (true == given)

    def scores(self, found: sentlab.Predictions) -> dict[str, sentlab.Score]:
        credits = self.credits(found.labels, found.predicted)
        # Intervals come from each row's influence on the score. For a mean, that is its distance from the mean.
        return {"path_credit": sentlab.Score(float(credits.mean()), credits - credits.mean())} | super().scores(found)

    def chance(self, targets: np.ndarray, metric: str) -> float:
        if metric != "path_credit":
            return super().chance(targets, metric)
        return max(float(self.credits(targets, label).mean()) for label in range(len(self.classes)))


class Route(NamedTuple):
    """The likeliest label, and the likeliest branch, which stays when the label is declined as unsure."""

    label: str | None
    branch: str | None
    probabilities: dict[str, float]


class PathAnswerer(sentlab.Answerer.of("label"), task="taxonomy"):
    answer = Route

    def decided(self, estimates: np.ndarray) -> list[Route]:
        routes = []
        for label, probabilities in super().decided(estimates):
            branches: Any = Counter()
            for other, probability in probabilities.items():
                branches[branch_of(other)] += probability
            routes.append(Route(label, max(branches, key=branches.get), probabilities))
        return routes

    def unanswered(self, answer: Route) -> Route:
        return answer._replace(label=None, branch=None)

    def columns(self, narrowing: Any) -> list[str]:
        return [*super().columns(narrowing), "branch"]

    def cells(self, answer: Route, narrowing: Any) -> list[object]:
        return [*super().cells(answer, narrowing), answer.branch or ""]


# The other parts are those of one label.
class PathPlanner(sentlab.Planner.of("label"), task="taxonomy"): ...


class PathDiagnostics(sentlab.Diagnostics.of("label"), task="taxonomy"): ...


class PathReport(sentlab.TaskReport.of("label"), task="taxonomy"): ...


class Router(sentlab.Classifier.of("label"), task="taxonomy"): ...


class PathScorer(sentlab.Scorer.of("label"), task="taxonomy"): ...
