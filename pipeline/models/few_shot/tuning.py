"""Tune a copy of an encoder by the supervised contrastive loss (Khosla et al. 2020), on whole batches.

Every text of a batch is compared with every other, so one pass over it does the work of hundreds of pairs. The vectors
are centred first: or the first steps would be spent on undoing what all texts share, which harms the encoder.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...features.frozen import start_on_one_thread
from ...features.sources import EncoderFiles
from ...portable.running.networks import usual_threads
from ...progress import long_step
from ...randomness import stream
from ..pretrained.loading import from_files
from ..pretrained.networks import PooledClassifier
from ..pretrained.onednn import use_onednn
from ..task import Weights

_BATCH, _FEWEST_OF_A_CLASS, _PIECES = 24, 4, 64
_TEMPERATURE = 0.3
_RATE_FOR_ONE_STEP = 4.7e-4  # it falls with the root of their number
_WARMING_UP = 0.1  # of the steps


class Course(NamedTuple):
    texts: list[str]
    targets: np.ndarray  # (text, class)


def tuned(files: EncoderFiles, name: str, courses: Sequence[Course], steps: int) -> list[Weights]:
    """Return how each course changes the encoder's weights. They run side by side, each on one thread."""
    with long_step("tuning the encoder") as report, torch.random.fork_rng([]):
        original = from_files(files.folder, name, "fitted", _PIECES, 1)
        assert isinstance(original, PooledClassifier)
        _prepare(original)
        done = list[int]()

        def run(number: int) -> Weights:
            frozen = {id(weights): weights for weights in original.network.parameters() if not weights.requires_grad}
            copy = deepcopy(original, frozen | {id(original.tokeniser): original.tokeniser})
            batches = _batches(copy, courses[number], files.prompt, steps, stream(0, "batches", number))
            optimiser = torch.optim.AdamW(_tuned_weights(copy).values(), fused=True)
            for step, (windows, targets) in enumerate(batches):
                height = min((step + 1) / max(1, _WARMING_UP * steps), (1 - step / steps) / (1 - _WARMING_UP))
                optimiser.param_groups[0]["lr"] = height * _RATE_FOR_ONE_STEP / steps**0.5
                _loss(_vectors(copy, windows), targets).backward()
                optimiser.step()
                optimiser.zero_grad()
                done.append(step)
                report(len(done) / (steps * len(courses)))
            before = _tuned_weights(original)
            return {key: (now - before[key]).detach().half().numpy() for key, now in _tuned_weights(copy).items()}

        pool = ThreadPoolExecutor(usual_threads(), initializer=start_on_one_thread)
        try:
            return list(pool.map(run, range(len(courses))))
        finally:
            pool.shutdown(cancel_futures=True)


def _prepare(classifier: PooledClassifier) -> None:
    classifier.network.eval()  # dropout gains nothing in so few steps
    classifier.tokeniser.enable_truncation(_PIECES)
    classifier.encoder.set_attn_implementation("eager")  # the fused kind is slow to run backwards on a CPU
    for name, part in classifier.encoder.named_modules():
        if name in ("embeddings", "pooler") or isinstance(part, torch.nn.Embedding):
            part.requires_grad_(False)
    if not _has_half_precision():
        use_onednn(classifier.network)


def _has_half_precision() -> bool:
    """Say whether this processor computes in bfloat16, which then takes half the time."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _tuned_weights(classifier: PooledClassifier) -> dict[str, Tensor]:
    return {name: weights for name, weights in classifier.encoder.named_parameters() if weights.requires_grad}


def _batches(
    classifier: PooledClassifier, course: Course, prompt: str, steps: int, random: np.random.Generator
) -> list[tuple[list[list[int]], Tensor]]:
    """Each batch has a few texts of each of several classes, the shortest first."""
    classes = np.flatnonzero(course.targets.any(axis=0))
    of_each, batches = max(_FEWEST_OF_A_CLASS, _BATCH // max(1, len(classes))), []
    for _ in range(steps):
        some = random.permutation(classes)[: _BATCH // of_each]
        rows = np.unique(
            np.hstack([random.permutation(np.flatnonzero(course.targets[:, of]))[:of_each] for of in some])
        )
        windows = [classifier.tokeniser.encode(prompt + course.texts[row]).ids or [0] for row in rows]
        order = np.argsort(list(map(len, windows)), kind="stable")
        batches.append(([windows[place] for place in order], torch.from_numpy(course.targets[rows[order]])))
    return batches


def _vectors(classifier: PooledClassifier, windows: list[list[int]]) -> Tensor:
    """The shorter and the longer half are read apart, which saves most of the padding."""
    texts, middle = [[window] for window in windows], len(windows) // 2
    with torch.autocast("cpu", torch.bfloat16, enabled=_has_half_precision()):
        return torch.cat([classifier.vectors(half) for half in (texts[:middle], texts[middle:]) if half]).float()


def _loss(vectors: Tensor, targets: Tensor) -> Tensor:
    """Each text should find, among the others, those that share a class with it."""
    vectors, itself = normalize(vectors - vectors.mean(0)), torch.eye(len(vectors), dtype=torch.bool)
    alike = (targets @ targets.T > 0) & ~itself
    logs = (vectors @ vectors.T / _TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    return -((logs * alike).sum(1) / alike.sum(1).clamp(min=1)).mean()
