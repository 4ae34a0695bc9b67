"""Test accuracy from 200 labels that `suggest` chose, beside that from 200 and 400 random ones.

    python -m benchmarks.suggesting [--only trec,cr] [--samples 5]

It needs SENTLAB_MIRROR. All runs are in one process, and share the cache of vectors.
"""

from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
import pandas as pd
import typer

import sentlab
from benchmarks.fitting.bench import heading, percent, row
from benchmarks.fitting.samples import Sample, mirrored, published, read, shuffled
from sentlab.api.calls import place_to_work
from sentlab.commands.program import as_a_command
from sentlab.pipeline.messages import unknown
from sentlab.pipeline.suggesting.margins import with_cached_vectors

_POOL, _TEST_ROWS = 3000, 1000
_EMOTIONS = ("anger", "fear", "joy", "optimism", "sadness", "surprise")


def _split(name: str) -> Sample:
    return published(name), published(name, "test")


def _cut(name: str) -> Sample:
    rows = published(name).drop_duplicates("text")
    return rows[_TEST_ROWS:], rows[:_TEST_ROWS]


def _emotions(split: str) -> pd.DataFrame:
    """Return GoEmotions' rows that have just one label, of six."""
    names = dict(enumerate(mirrored("goemotions-labels.txt").read_text("utf-8").split()))
    rows = pd.read_csv(mirrored(f"goemotions-{split}.tsv"), sep="\t", names=["text", "label", "id"], dtype=str)
    rows["label"] = rows["label"].map({str(number): name for number, name in names.items() if name in _EMOTIONS})
    return shuffled(rows.dropna()[["text", "label"]])


def _headlines(split: str) -> pd.DataFrame:
    return read(f"masakhanews-eng-{split}.tsv", "headline", "category")


CORPORA: dict[str, Callable[[], Sample]] = {
    "trec": lambda: _split("trec"),
    "mr": lambda: _cut("mr"),
    "cr": lambda: _cut("cr"),
    "emotions": lambda: (_emotions("train"), _emotions("test")),
    # Its dev split has too few rows to choose 400 from, so the two splits change places.
    "news": lambda: (_headlines("test"), _headlines("dev")),
    "banking77": lambda: _split("banking77"),
}


def _fit(rows: pd.DataFrame) -> sentlab.FitResult:
    """The picked rows are more balanced than random ones, so the metric is fixed."""
    fitted = sentlab.fit(rows, metric="accuracy")
    assert isinstance(fitted, sentlab.FitResult)
    return fitted


def in_rounds(pool: pd.DataFrame, rows: int, rounds: int, seed: int) -> sentlab.FitResult:
    """Label as a user does, with the corpus's own labels for answers, and return the last round's fit."""
    labelled, model = None, None
    for size in map(len, np.array_split(range(rows), rounds)):
        new = sentlab.suggest(pool[["text"]], rows=size, model=model, labelled=labelled, seed=seed)
        labelled = pd.concat([labelled, new.assign(label=pool["label"])])
        model = (fitted := _fit(labelled)).model
    return fitted


def measure(names: list[str], samples: int, rows: int, rounds: int) -> Iterator[str]:
    yield "Test accuracy in %. The last column is the score that `fit` gave for the suggested rows.\n"
    yield heading("Corpus", f"{rows} random", f"{2 * rows} random", f"{rows} suggested, in {rounds} rounds", "Expected")
    means = []
    for name in names:
        pool, test = CORPORA[name]()
        pool, test = pool.drop_duplicates("text")[:_POOL].reset_index(drop=True), test[:_TEST_ROWS]
        scores = []
        for seed in range(samples):
            drawn = pool.sample(2 * rows, random_state=seed)
            fits = _fit(drawn[:rows]), _fit(drawn), in_rounds(pool, rows, rounds, seed)
            scores.append([*(_accuracy(fitted.model, test) for fitted in fits), fits[-1].assessment.score.mean])
        means.append(np.mean(scores, axis=0))
        yield row(name, *map(percent, means[-1]))
    yield row("Mean", *map(percent, np.mean(means, axis=0)))


def _accuracy(model: sentlab.Classifier, test: pd.DataFrame) -> float:
    texts = test["text"].tolist()
    with with_cached_vectors(model, texts, place_to_work(None)[0]):
        return float(np.mean(test["label"] == [answer.label for answer in model.predict(texts)]))


def main(
    only: Annotated[str, typer.Option(help=f"Some of {', '.join(CORPORA)}, with commas between.")] = "",
    samples: Annotated[int, typer.Option(min=1, help="How many times to draw the rows.")] = 5,
    rows: Annotated[int, typer.Option(min=20, max=400, help="How many labels to spend.")] = 200,
    rounds: Annotated[int, typer.Option(min=1, help="Of suggesting and fitting.")] = 4,
) -> None:
    """Compare suggested labels with random ones, and print Markdown."""
    names = only.split(",") if only else list(CORPORA)
    for name in set(names) - set(CORPORA):
        raise unknown("corpus", name, CORPORA)
    for line in measure(names, samples, rows, rounds):
        print(line, flush=True)


if __name__ == "__main__":
    with as_a_command():
        typer.run(main)
