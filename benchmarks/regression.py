"""`fit` on numbers and on ratings, beside ridge regression on e5-small-v2: scores, ranges and time."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

# Tables have one or two columns of text, and then `label`. A model returns `value` and, if it can, `low` and `high`.
Model = Callable[[pd.DataFrame], pd.DataFrame]
Cases = dict[str, tuple[pd.DataFrame, pd.DataFrame]]
Recipes = Mapping[str, Callable[[pd.DataFrame], Model]]
_ROWS = 1000


def measure(only: str) -> Iterator[str]:
    from sklearn.metrics import cohen_kappa_score

    numbers, ratings = ({name: case for name, case in cases.items() if only in name} for cases in _cases())
    yield "On each corpus's test split. Seconds run from a new process to a trained model.\n"
    yield "| Numbers | | Pearson | Spearman | MAE | In range, % | Seconds |\n|---|---|--:|--:|--:|--:|--:|"
    for name, title, truth, found, seconds in _runs(numbers, {"`fit`": _fit, "script": _ridge}):
        scores = [truth.corr(found.value), truth.corr(found.value, "spearman"), (truth - found.value).abs().mean()]
        held = f"{100 * truth.between(found.low, found.high).mean():.1f}" if "low" in found else ""
        yield f"| {name} | {title} | {' | '.join(f'{score:.3f}' for score in scores)} | {held} | {seconds:.0f} |"
    yield "\n| Ratings | | Kappa | MAE | Accuracy, % | Seconds |\n|---|---|--:|--:|--:|--:|"
    recipes: Recipes = {"`fit --task ordinal`": partial(_fit, task="ordinal"), "`fit`": _fit, "script": _ridge}
    for name, title, truth, found, seconds in _runs(ratings, recipes):
        given = found.value.round().clip(truth.min(), truth.max()).astype(int)
        kappa = cohen_kappa_score(truth, given, weights="quadratic", labels=range(truth.min(), truth.max() + 1))
        misses = (truth - given).abs()
        cells = f"{kappa:.3f} | {misses.mean():.3f} | {100 * (misses == 0).mean():.1f}"
        yield f"| {name} | {title} | {cells} | {seconds:.0f} |"


def _cases() -> tuple[Cases, Cases]:
    import sentlab
    from sentlab.pipeline.catalog.download import locate
    from sentlab.pipeline.catalog.recipes import recipe_for

    numbers: Cases = {}
    ratings: Cases = {}
    emobank = pd.read_csv(locate(recipe_for("emobank").sources[0]), keep_default_na=False)
    for column, draw in [("V", 1), ("V", 2), ("V", 3), ("A", 1), ("D", 1)]:
        table = emobank[["text", column]].set_axis(["text", "label"], axis=1)
        train, test = table[emobank.split == "train"].sample(_ROWS, random_state=draw), table[emobank.split == "test"]
        numbers[f"emobank {column}, draw {draw}"] = train, test
        if column == "V":
            ratings[f"emobank V as stars, draw {draw}"] = _rounded(train), _rounded(test)
    pair = ["text_a", "text_b", "label"]
    train, _, test = (
        pd.read_csv(locate(source), sep="\t", usecols=[1, 2, 3], header=0, names=pair, quoting=3)
        for source in recipe_for("sick").sources
    )
    numbers["SICK relatedness"] = train.sample(_ROWS, random_state=1), test
    train, _, test = (pd.read_csv(locate(source), names=pair) for source in recipe_for("stsb").sources)
    numbers[f"stsb, {len(train):,} rows"] = train, test
    stars = {name: star for star, name in enumerate(recipe_for("sst1").info.classes, 1)}
    train, test = (sentlab.load_corpus("sst1", split)[["text", "label"]] for split in ("train", "test"))
    train, test = (table.assign(label=table.label.map(stars)) for table in (train.sample(_ROWS, random_state=1), test))
    ratings["sst1"] = train, test
    return numbers, ratings


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(label=table.label.round().astype(int))


def _runs(cases: Cases, recipes: Recipes) -> Iterator[tuple[str, str, pd.Series, pd.DataFrame, float]]:
    for (name, (train, test)), (title, recipe) in product(cases.items(), recipes.items()):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            found, seconds = pool.submit(_run, recipe, train, test).result()
        yield name, title, test.label.reset_index(drop=True), found, seconds


def _run(
    recipe: Callable[[pd.DataFrame], Model], train: pd.DataFrame, test: pd.DataFrame
) -> tuple[pd.DataFrame, float]:
    with TemporaryDirectory() as folder, chdir(folder), Path("output.txt").open("w") as output:
        for stream in (1, 2):
            os.dup2(output.fileno(), stream)
        started = time.perf_counter()
        model = recipe(train)
        seconds = time.perf_counter() - started
        return model(test), seconds


def _fit(train: pd.DataFrame, task: str | None = None) -> Model:
    import sentlab

    model = sentlab.fit(train, task=task, out="out").model
    return lambda table: pd.DataFrame(model.predict(table)).rename(columns={"label": "value"}).astype({"value": float})


def _ridge(train: pd.DataFrame) -> Model:
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import RidgeCV

    encoder = SentenceTransformer("intfloat/e5-small-v2")

    def features(table: pd.DataFrame) -> np.ndarray:
        u, *v = (encoder.encode(table[name].tolist(), prompt="query: ") for name in table.columns[:-1])
        return np.hstack([np.abs(u - v[0]), u * v[0]]) if v else u

    fitted = RidgeCV(np.logspace(-3, 2, 11)).fit(features(train), train.label)
    return lambda table: pd.DataFrame({"value": fitted.predict(features(table))})
