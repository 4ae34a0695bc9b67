"""Large pools of rows that two models have answered, and how intervals from small samples of them hold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from sentlab.pipeline.analysis.comparison import difference
from sentlab.pipeline.analysis.intervals import Estimate
from sentlab.pipeline.forms.base import Form, form_named
from sentlab.pipeline.forms.predictions import ragged
from sentlab.pipeline.metrics.scores import Score, perplexity
from sentlab.pipeline.metrics.translation import score_of_counts

SIZES = (30, 300, 3000)
_ROWS = 40_000


@dataclass(frozen=True)
class Population:
    metric: str
    score: Callable[[np.ndarray, np.ndarray], Score]  # from targets and answers
    targets: np.ndarray
    answers: np.ndarray  # by model, seed and row
    group_sizes: np.ndarray | None = None  # if the rows come in groups, which are drawn whole


class Measured(NamedTuple):
    """The share of intervals that hold the truth, and their mean width, for a score and a gap."""

    score: float
    gap: float
    false_winners: float
    score_width: float
    gap_width: float


def sampled(pool: Population, size: int, samples: int) -> Measured:
    """Draw test sets of `size` rows or groups. Equal models are made by swapping the two's answers to half of those."""
    random, seeds = np.random.default_rng(size), pool.answers.shape[1]
    sizes = np.ones(len(pool.targets), int) if pool.group_sizes is None else pool.group_sizes
    starts, found = np.cumsum(sizes) - sizes, []
    truth, other = (np.mean([pool.score(pool.targets, seed).value for seed in model]) for model in pool.answers)
    for _ in range(samples):
        drawn = random.integers(len(sizes), size=size)
        groups = np.repeat(np.arange(size), sizes[drawn])
        rows = starts[drawn][groups] + np.arange(len(groups)) - np.searchsorted(groups, groups)
        swapped, trained = random.integers(2, size=size)[groups], random.integers(seeds, size=(2, min(seeds, 3)))
        first, second, *equal = (
            [
                pool.score(pool.targets[rows], pool.answers[model, seed, rows]).by_group(
                    None if pool.group_sizes is None else groups
                )
                for seed in trained[arm % 2]
            ]
            for arm, model in enumerate((np.zeros_like(rows), np.ones_like(rows), swapped, 1 - swapped))
        )
        intervals = (
            Estimate.of(first).as_score(pool.metric),
            difference(first, second).by(pool.metric).as_gap(),
            difference(*equal).by(pool.metric).as_gap(),
        )
        found.append([(interval["low"], interval["high"]) for interval in intervals])
    (low, high), truths = np.transpose(found, (2, 0, 1)), [truth, truth - other, 0]
    held, widths = np.mean((low <= truths) & (truths <= high), axis=0), np.mean(high - low, axis=0)
    return Measured(held[0], held[1], 1 - held[2], widths[0], widths[1])


def of_form(form: Form, metric: str, targets: np.ndarray, answers: np.ndarray) -> Population:
    def score(true: np.ndarray, given: np.ndarray) -> Score:
        return form.score(form.given(np.arange(len(true)), true, given), metric)

    return Population(metric, score, targets, answers)


def zipf(classes: int, exponent: float = 1) -> np.ndarray:
    weights = np.arange(1, classes + 1.0) ** -exponent
    return weights / weights.sum()


def _knows(random: np.random.Generator, skills: np.ndarray, seeds: int = 1) -> np.ndarray:
    """Say whether each model and seed knows each case, given its skill there. They find half of the same ones hard."""
    shape = (2, seeds, *skills.shape[1:])
    hardness = np.where(random.random(shape) < 0.7, random.random(shape[2:]), random.random(shape))
    return hardness < skills[:, None] + (seeds > 1) * random.normal(0, 0.01, shape[:2] + (1,) * len(shape[2:]))


def _skills(classes: int, commonest: float, rarest: float) -> np.ndarray:
    """Return each model's skill by class. The second is worse at common classes, and better at rare ones."""
    rarity = np.linspace(0, 1, classes) ** 0.5
    first = commonest + (rarest - commonest) * rarity
    return np.array([first, first - 0.05 + 0.15 * rarity])


def one_label(
    metric: str, shares: np.ndarray, skill: tuple[float, float], seeds: int = 1, group_spread: float = 0
) -> Population:
    """With a `group_spread`, the sd of the log of their sizes, rows come in groups that differ in skill and class."""
    random, classes, rows = np.random.default_rng(0), len(shares), _ROWS
    labels, ease, sizes = random.choice(classes, rows, p=shares), np.zeros((2, rows)), None
    if group_spread:
        sizes = np.ceil(random.lognormal(2.5 - group_spread**2 / 2, group_spread, rows // 15)).astype(int)
        favourites = random.choice(classes, len(sizes), p=shares).repeat(sizes)
        labels = np.where(random.random(sizes.sum()) < 0.5, favourites, random.choice(classes, sizes.sum(), p=shares))
        ease = random.normal(0, 0.15, (2, len(sizes))).repeat(sizes, axis=1)
    knows = _knows(random, _skills(classes, *skill)[:, labels] + ease, seeds)
    answers = np.where(knows, labels, random.choice(classes, (2, 1, len(labels)), p=shares))
    form = form_named("label", list(map(str, range(classes))))
    return Population(metric, of_form(form, metric, labels, answers).score, labels, answers, sizes)


def several_labels(metric: str) -> Population:
    random, shares = np.random.default_rng(0), 1.3 * zipf(20, 1.2)
    targets = random.random((_ROWS, len(shares))) < shares
    knows = _knows(random, np.broadcast_to(_skills(len(shares), 0.8, 0.1)[:, None], (2, *targets.shape)))
    answers = np.where(knows, targets, random.random(knows.shape) < shares / 2)
    return of_form(form_named("multi-label", list(map(str, range(len(shares))))), metric, targets, answers)


def tags(metric: str, skill: tuple[float, float]) -> Population:
    """Most sentences have no span, and some have many."""
    random, form = np.random.default_rng(0), form_named("tags", ["O", *(f"B-{kind}" for kind in "abcde")])
    lengths = 2 + random.geometric(0.2, _ROWS // 2)
    density = random.beta(0.5, 5, len(lengths)).repeat(lengths)
    true, guesses = (
        (random.random(len(density)) < density) * (1 + random.choice(5, len(density), p=zipf(5))) for _ in "ab"
    )
    knows = _knows(random, _skills(6, *skill)[:, true] + random.normal(0, 0.1, len(lengths)).repeat(lengths))
    answers = np.array([[ragged(np.where(model[0], true, guesses), lengths)] for model in knows])
    return of_form(form, metric, ragged(true, lengths), answers)


def numbers(metric: str, noise: float, is_skewed: bool = False) -> Population:
    """Values are averaged ratings, which often tie. Skewed ones are like prices, whose errors grow with them."""
    random = np.random.default_rng(0)
    known = random.normal(size=_ROWS)
    targets = known + noise * random.standard_t(8, _ROWS)
    answers = known + noise * random.normal(0, [[[0.4]], [[0.6]]], (2, 1, _ROWS))
    targets, answers = (np.exp(targets / 2), np.exp(answers / 2)) if is_skewed else ((3 * targets).round() / 3, answers)
    return of_form(form_named("number", ()), metric, targets, answers)


def ratings(metric: str, shares: list[float], noise: float) -> Population:
    """Labels and answers are cut from correlated numbers, so that each rating has its share of the rows."""
    random = np.random.default_rng(0)
    known = random.normal(size=_ROWS)
    noisy = known + noise * random.standard_t(8, (3, _ROWS)) * np.array([[1], [0.4], [0.6]])
    targets, *answers = (np.searchsorted(np.quantile(side, np.cumsum(shares)[:-1]), side) for side in noisy)
    return of_form(form_named("ordinal", list("12345")), metric, targets, np.array(answers)[:, None])


def language() -> Population:
    """Sentences' lengths and surprises are both skewed."""
    random = np.random.default_rng(0)
    tokens = np.ceil(random.lognormal(2.7, 0.7, _ROWS)).astype(int)
    surprises = random.gamma(25, 0.2, _ROWS) + random.normal(np.array([[0], [0.1]]), 1 / np.sqrt(tokens), (2, _ROWS))
    return Population("perplexity", lambda n, total: perplexity(total, n), tokens, -(tokens * surprises)[:, None])


def translations(metric: str, kept: float) -> Population:
    """An output keeps some of its target's words. The pool is small, since sacrebleu is slow."""
    random, words = np.random.default_rng(0), [f"{word**3:x}" for word in range(20, 520)]
    targets = [random.choice(words, 2 + random.geometric(0.1), p=zipf(len(words))) for _ in range(80)]
    scorer, ease = BLEU() if metric == "bleu" else CHRF(), random.beta(6 * kept, 6 * (1 - kept), len(targets))

    def counts(skill: float) -> list[list[int]]:
        outputs = [
            " ".join(word if random.random() < skill * share else random.choice(["", *words[:3]]) for word in target)
            for target, share in zip(targets, ease, strict=True)
        ]
        return scorer._extract_corpus_statistics(outputs, [list(map(" ".join, targets))])

    answers = np.array([[counts(1)], [counts(0.9)]])
    return Population(metric, lambda _, found: score_of_counts(scorer, found), np.arange(len(targets)), answers)


_RARE = np.array([0.46] * 2 + [0.01] * 8)
# Each has the numbers of rows, or of groups, to draw.
SIMULATED: dict[str, tuple[Callable[[], Population], tuple[int, ...]]] = {
    name: (make, sizes)
    for name, make, sizes in [
        ("Accuracy or exact match", partial(one_label, "accuracy", zipf(10), (0.8, 0.3)), SIZES),
        ("The same, near 100", partial(one_label, "accuracy", zipf(10), (0.99, 0.95)), SIZES),
        ("Macro-F1, 3 even classes", partial(one_label, "macro_f1", zipf(3, 0), (0.8, 0.7)), SIZES),
        ("Macro-F1, 90% against 10%", partial(one_label, "macro_f1", np.array([0.9, 0.1]), (0.9, 0.3)), SIZES),
        ("Macro-F1, 8 of 10 classes at 1%", partial(one_label, "macro_f1", _RARE, (0.9, 0.5)), SIZES),
        ("The same, 3 seeds", partial(one_label, "macro_f1", _RARE, (0.9, 0.5), seeds=20), (300,)),
        ("Macro-F1, 50 long-tailed classes", partial(one_label, "macro_f1", zipf(50), (0.9, 0.1)), SIZES),
        ("Macro-F1, 20 labels", partial(several_labels, "macro_f1"), SIZES),
        ("Micro-F1, 20 labels", partial(several_labels, "micro_f1"), SIZES),
        ("Span F1", partial(tags, "span_f1", (0.95, 0.2)), SIZES),
        ("Token accuracy", partial(tags, "token_accuracy", (0.95, 0.2)), SIZES),
        ("MAE", partial(numbers, "mae", 1), SIZES),
        ("The same, of prices", partial(numbers, "mae", 1, is_skewed=True), SIZES),
        ("RMSE", partial(numbers, "rmse", 1), SIZES),
        ("Pearson", partial(numbers, "pearson", 1), SIZES),
        ("The same, near 1", partial(numbers, "pearson", 0.25), SIZES),
        ("Spearman", partial(numbers, "spearman", 0.4), SIZES),
        ("Kappa", partial(ratings, "kappa", [0.1, 0.25, 0.2, 0.3, 0.15], 1), SIZES),
        ("The same, 80% in the middle", partial(ratings, "kappa", [0.005, 0.11, 0.8, 0.08, 0.005], 1), SIZES),
        ("The same, 70% at the top", partial(ratings, "kappa", [0.06, 0.04, 0.06, 0.14, 0.7], 0.5), SIZES),
        ("MAE of ratings, 70% at the top", partial(ratings, "mae", [0.06, 0.04, 0.06, 0.14, 0.7], 0.5), SIZES),
        ("Perplexity", partial(language), SIZES),
        ("BLEU", partial(translations, "bleu", 0.6), SIZES),
        ("chrF", partial(translations, "chrf", 0.6), SIZES),
        ("Accuracy, by author", partial(one_label, "accuracy", zipf(10), (0.8, 0.3), group_spread=0.5), (5, 20, 200)),
        ("The same, very uneven", partial(one_label, "accuracy", zipf(10), (0.8, 0.3), group_spread=1.6), (5, 20, 200)),
        ("Macro-F1, by author", partial(one_label, "macro_f1", zipf(10), (0.8, 0.3), group_spread=1), (5, 20, 200)),
    ]
}
