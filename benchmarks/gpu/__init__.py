"""Check CUDA against the CPU, and time it. It needs no Ray, MLflow, DVC or gensim."""

from collections.abc import Iterator

import torch

from benchmarks.gpu import agreement, speed
from benchmarks.gpu.trials import Trials
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.forms.base import LABEL
from sentlab.pipeline.models.registry import models
from sentlab.pipeline.training.machine import describe_machine

SHARING = ("cnn-non-static", "lstm", "pretrained")


def measure(only: str, encoder: str) -> Iterator[str]:
    if not torch.cuda.is_available():
        raise SentlabError(
            "torch sees no CUDA device; run this on a machine with an NVIDIA GPU and a CUDA build of torch"
        )
    machine = describe_machine("cuda")
    yield f"{machine['hardware']}, torch {machine['versions']['torch']}\n"
    names = [name for name, entry in models().items() if entry.model.uses_gpu and only in name]
    names = [name for name in names if LABEL in models()[name].model.tasks()]
    yield from report(Trials("sst2", encoder, "cuda"), names, Trials("trec", encoder, "cuda"), (1, 4, 8))


def report(checked: Trials, names: list[str], timed: Trials, crowds: tuple[int, ...]) -> Iterator[str]:
    """Yield the tables. Raise at the end if a check failed, so that all are seen."""
    failed = []
    yield "| Model | Same weights | Same steps | Repeats | Resumes | Steps/s, one core | Steps/s, GPU | Ratio |"
    yield "|---|--:|--:|---|---|--:|--:|--:|"
    for name in names:
        found = agreement.of_model(checked, name)
        cpu, gpu = speed.steps_a_second(checked, name)
        cells = [f"{found.same_weights:.0e}", f"{found.same_steps:.0e}"]
        cells += ["yes" if holds else "NO" for holds in (found.repeats, found.resumes)]
        yield f"| `{name}` | {' | '.join(cells)} | {cpu:.0f} | {gpu:.0f} | {gpu / cpu:.1f}x |"
        if not found.holds:
            failed.append(name)
    gap = agreement.of_frozen_encoder(checked)
    yield f"\nThe frozen encoder's vectors differ by at most {gap:.0e}.\n"
    if not gap <= agreement.SAME_WEIGHTS:
        failed.append("the frozen encoder")
    yield from speed.sharing_table(timed, [name for name in SHARING if name in names], crowds)
    if failed:
        raise SentlabError(f"the GPU does not agree with the CPU, or with itself, for: {', '.join(failed)}")
