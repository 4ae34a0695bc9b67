"""How much "the best variant on test", which papers report, overstates the variant that dev would have picked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..metrics.metric import METRICS
from .arms import TrainedArm
from .comparison import difference
from .typed import Interval, TypedResult


class Selection(TypedResult):
    """The test score of a model's variants if test picks the best one, and if dev does, and the gap between those."""

    corpus: str
    variants_of: str  # a model, or "all arms"
    variants: int
    best_on_test: float
    best_on_dev: float
    overstatement: Interval


def overstatements(arms: Sequence[TrainedArm], metric: str) -> Iterator[Selection]:
    """Yield the overstatement among the variants of each model, and then among all the arms."""
    families: dict[str, list[TrainedArm]] = defaultdict(list)
    for arm in arms:
        families[arm.choice.outcomes[0].record["spec"]["model"]].append(arm)
    if len(families) > 1:
        families["all arms"] = list(arms)
    for name, variants in families.items():
        if len(variants) > 1:
            yield _measure(name, variants, metric)


def _measure(name: str, variants: Sequence[TrainedArm], metric: str) -> Selection:
    """Compare picking the best variant on test with picking it on dev.

    Each seed stands for a paper with one run per variant. Both picks hold for all of that seed's folds, so the
    best on test is never below the other.
    """
    on_test, on_dev, known = [], [], METRICS[metric]
    for seed in range(min(len(arm.scores) for arm in variants)):
        tested = [arm.by_seed(metric)[seed] for arm in variants]
        dev = [replace(arm.choice, by_seed=[arm.choice.by_seed[seed]]).dev_score for arm in variants]
        on_test.append(max(tested, key=lambda score: known.merit(score.value)))
        on_dev.append(tested[dev.index(known.best(dev))])
    higher, lower = (on_test, on_dev) if known.higher_is_better else (on_dev, on_test)
    return Selection(
        corpus=variants[0].corpus,
        variants_of=name,
        variants=len(variants),
        best_on_test=sum(score.value for score in on_test) / len(on_test),
        best_on_dev=sum(score.value for score in on_dev) / len(on_dev),
        overstatement=Interval(**difference(higher, lower).by(metric).as_gap()),
    )
