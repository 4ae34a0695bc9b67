"""From a saved model to a bundle, with the rows to check it on."""

import logging
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from sentlab.api.fitting import FitResult
from sentlab.pipeline.analysis.arms import own_arms
from sentlab.pipeline.bundling.base import Bundler
from sentlab.pipeline.bundling.checking import FEWEST_ROWS, Cost, Match, Trial, on_held_out_rows, on_new_rows
from sentlab.pipeline.bundling.folder import BUNDLE, write_bundle
from sentlab.pipeline.bundling.parts import bundler_of
from sentlab.pipeline.fitting.folder import study_of, training_rows
from sentlab.pipeline.forms.predictions import Predictions
from sentlab.pipeline.messages import IN_PYTHON, SentlabError, counted, option, unknown
from sentlab.pipeline.metrics.metric import METRICS
from sentlab.pipeline.randomness import stream
from sentlab.pipeline.saved_models.classifier import Classifier, load
from sentlab.pipeline.saved_models.folder import PLUGIN, TASK_PLUGIN, find_model
from sentlab.pipeline.saved_models.scoring import scorer_of
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.for_models import read_to_score
from sentlab.pipeline.user_files.records import Record
from sentlab.pipeline.user_folders.writing import check_folder, rewriting

log = logging.getLogger(__name__)

_MOST_ROWS, _MOST_CHARACTERS = 3000, 400_000


@dataclass(frozen=True)
class Bundle:
    """A folder that `bundle` wrote.

    Attributes:
        folder: Its path.
        match: How near its answers were to the model's, with float weights.
        cost: What 8-bit weights changed, or None if they were not tried.
    """

    folder: Path
    match: Match
    cost: Cost | None
    could_be_smaller: bool  # with labelled rows to try 8-bit weights on
    inputs: tuple[str, ...] = ()  # the columns that it reads, if several

    @property
    def is_eight_bit(self) -> bool:
        """Whether its encoder has 8-bit weights."""
        return bool(self.cost and self.cost.is_small)

    def __fspath__(self) -> str:
        return str(self.folder)


def bundle(
    model: Classifier | FitResult | str | PathLike[str],
    out: str | PathLike[str],
    *,
    check: str | PathLike[str] | None = None,
    eight_bit: bool = True,
) -> Bundle:
    """Write a folder that predicts and serves without sentlab or torch, and check its answers against the model's.

    Args:
        model: A model, or its folder.
        out: A new or empty folder, or an earlier bundle, which is then kept beside it, in `OUT.earlier/`.
        check: A file of labelled rows that the model has not seen, to try 8-bit weights on.
            Default: rows that `fit` held out, if the model is still in `fit`'s folder.
        eight_bit: Let an encoder have 8-bit weights, if at least 98% of the answers to those rows stay the same and
            the score falls by under half a point.
    """
    folder = Path(out).expanduser()
    check_folder(folder, BUNDLE)
    classifier = _opened(model)
    bundler = bundler_of(classifier)
    trial = _on_a_file(classifier, Path(check).expanduser()) if check else _on_held_out_rows(bundler)
    with rewriting(folder, BUNDLE, keep_earlier=True) as draft:
        written = write_bundle(bundler, draft.folder, trial, eight_bit)
    if check and written.cost:
        _warn_if_too_good(classifier, written.cost)
    could_be_smaller = written.has_encoder and eight_bit and not trial
    return Bundle(folder, written.match, written.cost, could_be_smaller, tuple(of.name for of in classifier.inputs))


def _opened(model: Classifier | FitResult | str | PathLike[str]) -> Classifier:
    if isinstance(model, FitResult):
        return model.model
    if isinstance(model, Classifier):
        return model
    if any(any(find_model(model).glob(pattern)) for pattern in (PLUGIN, TASK_PLUGIN, f"members/*/{PLUGIN}")):
        raise SentlabError("a plugin's model cannot be bundled; serve it with `sentlab serve --trust-plugin`")
    return load(model)


def _on_a_file(classifier: Classifier, path: Path) -> Trial:
    scorer, labels = scorer_of(classifier), classifier.classes
    file = read_to_score(path, ReadOptions(), classifier.task, classifier.paired, labels, classifier.columns)
    if strangers := scorer.refused(file, set(labels)):
        raise SentlabError(f"{path}: the model has an {unknown('label', min(strangers), labels)}")
    if lacking := scorer.unknown(file, set(labels)):
        log.warning("%s: a label that the model lacks, such as %r, is counted as missed", path, min(lacking))
    rows = scorer.as_read(path, file).rows
    trained_on = {_key(row) for row in training_rows(classifier).values()}
    new = [row for row in rows if _key(row) not in trained_on]
    if len(new) < FEWEST_ROWS:
        raise SentlabError(
            f"{path} has {counted(len(new), 'row')} that the model was not trained on, too few to show a fall of "
            f"half a point; give {FEWEST_ROWS} or more, or leave out {option('check')}"
        )
    return on_new_rows(classifier, [new[place] for place in _sample(new)], f"rows of {path.name}")


def _key(row: Record) -> tuple[str, str]:
    return "".join(row.tokens or row.text.split()), "".join(row.pair.split())


def _warn_if_too_good(classifier: Classifier, cost: Cost) -> None:
    expected, metric = classifier.description["scores"].get(cost.metric), METRICS[cost.metric]
    perfect = metric.best(metric.bounds)
    if expected and abs(perfect - cost.score) < abs(perfect - metric.best([expected["low"], expected["high"]])) / 2:
        log.warning(
            "the model scores far higher on these %s than its study did; if it was trained on them, the check of 8-bit "
            "weights shows nothing, so give other rows or %s",
            cost.source,
            option("eight_bit", False) if IN_PYTHON.get() else "--float",
        )


def _on_held_out_rows(bundler: Bundler) -> Trial | None:
    """Return the dev rows of the study beside the model, if there is one. The test split chooses nothing."""
    classifier = bundler.classifier
    # A fine-tuned encoder has changed to suit those rows, so rounding would move it less on them than on others.
    is_tuned = any(hasattr(part.model, "classifier") for part in classifier.parts)
    results, provenance = study_of(classifier), classifier.about["provenance"]
    if not results or is_tuned or not classifier.form.pools or not (texts := training_rows(classifier)):
        return None
    arm = next((arm for arm in own_arms(results, provenance["corpus"]) if arm.name == provenance["arm"]), None)
    if arm is None:
        return None
    dev = Predictions.joined(arm.blend.held_out.dev)
    dev = dev.take(np.unique(dev.rows, return_index=True)[1])
    if len(dev.rows) < FEWEST_ROWS:
        return None
    dev = dev.take(_sample([texts[row] for row in dev.rows]))
    return on_held_out_rows(bundler, [texts[row] for row in dev.rows], dev, arm.metric)


def _sample(rows: list[Record]) -> np.ndarray:
    """Return the places of as many rows as can be encoded twice in about a minute."""
    order = stream(0, "rows to check a bundle on").permutation(len(rows))[:_MOST_ROWS]
    sizes = np.cumsum([len(rows[place].text) + len(rows[place].pair) for place in order])
    return order[: max(FEWEST_ROWS, np.count_nonzero(sizes <= _MOST_CHARACTERS))]
