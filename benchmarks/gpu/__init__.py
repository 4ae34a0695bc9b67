"""Check CUDA against the CPU, and time it. It needs no Ray, MLflow, DVC or gensim."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

import torch

from benchmarks.gpu import agreement, speed
from benchmarks.gpu.trials import Trials
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.registry import models
from sentlab.pipeline.training.machine import describe_machine

SHARING = ("cnn-non-static", "lstm", "pretrained")
CORPORA = {
    "label": "synthetic",
    "multi-label": "synthetic-labels",
    "pairs": "synthetic-pairs",
    "tags": "synthetic-tags",
    "lm": "synthetic-lm",
    "seq2seq": "synthetic-seq2seq",
}
# Nothing new is started after this, so that it ends within eight minutes.
_SECONDS = 320


def measure(only: str, encoder: str, on_cpu: bool) -> Iterator[str]:
    if not (on_cpu or torch.cuda.is_available()):
        raise SentlabError(
            "torch sees no CUDA device; run this on a machine with an NVIDIA GPU and a CUDA build of torch, "
            "or give --on-cpu to try the benchmark itself"
        )
    device = "cpu" if on_cpu else "cuda"
    machine = describe_machine(device)
    yield f"{machine['hardware']}, torch {machine['versions']['torch']}\n"
    if on_cpu:
        yield "The CPU stands in for the GPU, so nothing below says anything of CUDA.\n"
    entries = {name: entry for name, entry in models().items() if entry.model.uses_gpu and only in name}
    tasks = {name: [task for task in CORPORA if task in entry.model.tasks()] for name, entry in entries.items()}
    yield from report(Trials("trec", encoder, device), tasks, (1,) if on_cpu else (1, 4, 8))


def report(
    timed: Trials, tasks: Mapping[str, list[str]], crowds: tuple[int, ...], seconds: float = _SECONDS
) -> Iterator[str]:
    """Yield the tables for these models' tasks. Raise at the end if a check failed, so that all are seen."""
    failed, end = [], time.monotonic() + seconds
    yield "| Model | Task | Same weights | Same steps | Repeats | Resumes |\n|---|---|--:|--:|---|---|"
    for name, task in ((model, task) for model, its in tasks.items() for task in its):
        try:
            if time.monotonic() > end:
                raise TimeoutError("not checked, for lack of time")
            found = agreement.of_model(replace(timed, corpus=CORPORA[task]), name)
            cells = [f"{found.same_weights:.0e}", f"{found.same_steps:.0e}"]
            cells += ["yes" if holds else "NO" for holds in (found.repeats, found.resumes)]
        except Exception as error:  # one run must show all that a GPU breaks
            found, cells = None, [f"{type(error).__name__}: {error}".partition("\n")[0], "", "", ""]
        yield f"| `{name}` | {task} | {' | '.join(cells)} |"
        if not (found and found.holds):
            failed.append(f"{name} ({task})")
    gap = agreement.of_frozen_encoder(timed)
    yield f"\nThe frozen encoder's vectors differ by at most {gap:.0e}.\n"
    if not gap <= agreement.SAME_WEIGHTS:
        failed.append("the frozen encoder")
    yield from speed.table(timed, [name for name in SHARING if name in tasks], crowds, end)
    if failed:
        raise SentlabError(f"the GPU does not agree with the CPU, or with itself, for: {', '.join(failed)}")
