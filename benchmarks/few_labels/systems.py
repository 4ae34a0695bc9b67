"""The systems that are compared. Each run is a new process in a new folder, so no text is in a cache."""

import json
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from benchmarks.few_labels.corpora import Drawn, draw
from benchmarks.fitting.bench import Bench, Cost
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import Json

FIT, LABELS_ONLY, NO_LABELS, EARLIER = "fit", "fit-labels-only", "fit-no-labels", "earlier"
MINILM, MPNET, NLI = "setfit-minilm", "setfit-mpnet", "nli"
_NLI_ROWS = 100


class Places(NamedTuple):
    earlier: Path | None = None  # an older checkout
    peers_python: Path = Path(sys.executable)


class Run(NamedTuple):
    corpus: str
    system: str
    sample: int


class _Answered(NamedTuple):
    answers: list[str]  # to the first test rows, or to all
    training: Cost
    answering: Cost
    printed: Json = {}


def _fit(bench: Bench, drawn: Drawn, _: Places, labelled: bool = True, unlabelled: bool = True) -> _Answered:
    arguments: list[str | Path] = [bench.write(drawn.labelled)] if labelled else []
    if unlabelled:
        arguments += ["--unlabelled", bench.write(drawn.unlabelled)]
    if drawn.descriptions:
        arguments += ["--classes", bench.write(pd.DataFrame(drawn.names.items(), columns=["name", "description"]))]
    elif not labelled:
        (names := bench.folder / "classes.txt").write_text("".join(f"{label}\n" for label in drawn.names))
        arguments += ["--classes", names]
    fitted = bench.fit(*arguments)
    answers, cost = bench.timed_predict(fitted, drawn.test)
    return _Answered([answer["label"] for answer in answers], fitted.cost, cost, json.loads(fitted.printed))


def _earlier(bench: Bench, drawn: Drawn, places: Places) -> _Answered:
    assert places.earlier
    bench = replace(bench, checkout=places.earlier)
    fitted = bench.fit(bench.write(drawn.labelled))
    answers, cost = bench.timed_predict(fitted, drawn.test)
    return _Answered([answer["label"] for answer in answers], fitted.cost, cost)


def _set_fit(bench: Bench, drawn: Drawn, places: Places, encoder: str) -> _Answered:
    arguments = [drawn.labelled["text"].tolist(), drawn.labelled["label"].tolist(), f"sentence-transformers/{encoder}"]
    return _peer(bench, places, recipe="set_fit", arguments=arguments, texts=drawn.test["text"].tolist())


def _nli(bench: Bench, drawn: Drawn, places: Places) -> _Answered:
    texts = drawn.test["text"].tolist()[:_NLI_ROWS]
    return _peer(bench, places, recipe="zero_shot", arguments=[drawn.names, "facebook/bart-large-mnli"], texts=texts)


def _peer(bench: Bench, places: Places, **job: object) -> _Answered:
    (asked := bench.folder / "job.json").write_text(json.dumps(job))
    out = bench.folder / "answers.json"
    _, total = bench.run("-m", "benchmarks.few_labels.peer", asked, out, python=places.peers_python)
    found = json.loads(out.read_text())
    seconds, cpu_seconds = found["answering"]
    training = Cost(total.seconds - seconds, total.cpu_seconds - cpu_seconds, total.megabytes)
    return _Answered(found["answers"], training, Cost(seconds, cpu_seconds, total.megabytes))


class System(NamedTuple):
    title: str
    answer: Callable[[Bench, Drawn, Places], _Answered]
    runs_once: bool = False  # on the first sample alone


SYSTEMS = {
    FIT: System("`fit`", _fit),
    LABELS_ONLY: System("`fit`, no unlabelled rows", partial(_fit, unlabelled=False)),
    NO_LABELS: System("`fit`, no labels", partial(_fit, labelled=False)),
    EARLIER: System("The older `fit`", _earlier),
    MINILM: System("SetFit, MiniLM", partial(_set_fit, encoder="all-MiniLM-L6-v2"), runs_once=True),
    NLI: System("NLI", _nli, runs_once=True),
    MPNET: System("SetFit, mpnet", partial(_set_fit, encoder="paraphrase-mpnet-base-v2"), runs_once=True),
}


def carry_out(run: Run, places: Places) -> Json:
    """Return a run's line of the record. `cost` is that of training, and `right` has a 1 or a 0 for each answer."""
    drawn = draw(run.corpus, run.sample)
    with TemporaryDirectory() as folder:
        found = SYSTEMS[run.system].answer(Bench(Path(folder)), drawn, places)
    truth = drawn.test["label"].tolist()[: _NLI_ROWS if run.system == NLI else None]
    if len(found.answers) != len(truth):
        raise SentlabError(f"{run.system} gave {len(found.answers)} answers to {len(truth)} rows of {run.corpus}")
    right = "".join(str(int(answer == label)) for answer, label in zip(found.answers, truth, strict=True))
    line: Json = run._asdict() | {"accuracy": right.count("1") / len(right)}
    line |= {"cost": found.training._asdict(), "answering": found.answering._asdict()}
    if found.printed:
        line |= {key: found.printed[key] for key in ("arm", "metric", "expected")}
        if (expected := line["expected"]) and line["metric"] == "accuracy":
            line["held"] = expected["low"] <= line["accuracy"] <= expected["high"]
    return line | {"test_rows": len(drawn.test), "right": right}
