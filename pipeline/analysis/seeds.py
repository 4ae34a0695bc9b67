"""Which arms need more seeds. Only the noise decides, and never a gap. See docs/guide/statistics.md."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import hypot, sqrt

from scipy.special import stdtrit

from ..metrics.scores import Score
from .arms import EnsembleArm, OwnArm, TrainedArm
from .comparison import difference
from .factors.crossed import design_of
from .intervals import ALPHA, Estimate

SEEDS_A_ROUND = 2
_MOST_WIDENING = 0.2
# Stopping as soon as the seeds happen to agree would leave intervals too narrow. So to stop, they are judged as if
# they had fewer degrees of freedom, and a larger sd.
_FREEDOM_GIVEN_UP, _SD_ALLOWANCE = 2, 1.1


def _cautious_margin(estimate: Estimate) -> float:
    return _SD_ALLOWANCE * hypot(
        *(
            stdtrit(max(1, seeds - 1 - _FREEDOM_GIVEN_UP), ALPHA / 2) * sd / sqrt(seeds)
            for sd, seeds in estimate.spreads
        )
    )


def _is_precise(estimate: Estimate) -> bool:
    sample = replace(estimate, spreads=()).half_width()
    return hypot(_cautious_margin(estimate), sample) <= (1 + _MOST_WIDENING) * sample


def imprecise(arms: Mapping[str, list[Score]], metric: str) -> set[str]:
    """Return the arms whose seed noise adds a fifth or more to their own interval, or to that of a gap to another."""
    alone = {name: Estimate.of(scores).by(metric) for name, scores in arms.items()}
    found = {name for name in arms if not _is_precise(alone[name])}
    for pair in combinations(arms, 2):
        if not found.issuperset(pair) and not _is_precise(difference(*(arms[name] for name in pair)).by(metric)):
            # More seeds of an arm that is far steadier than the other would change little.
            margins = {name: _cautious_margin(alone[name]) for name in pair}
            found |= {name for name in pair if 2 * margins[name] >= max(margins.values())}
    return found


def needing_seeds(arms: Sequence[OwnArm]) -> list[set[str]]:
    """Return the trained arms of one corpus that need more seeds, in sets that must all have as many.

    An ensemble combines its members seed by seed, and so do the shares of a crossed design.
    """
    trained = [arm for arm in arms if isinstance(arm, TrainedArm)]
    bound = {arm.name: {other.name for other in trained if design_of(other) == design_of(arm)} for arm in trained}
    bound = {arm.name: bound[arm.name] if arm.row.levels else {arm.name} for arm in trained}
    for ensemble in (arm for arm in arms if isinstance(arm, EnsembleArm)):
        together = set().union(*(bound[member.name] for member in ensemble.members))
        bound |= {name: together for name in [*bound, ensemble.name] if name == ensemble.name or bound[name] & together}
    names = imprecise({arm.name: arm.by_seed(arm.metric) for arm in arms}, arms[0].metric) if arms else set()
    return [set(group) for group in sorted({tuple(sorted(bound[name])) for name in names})]
