"""Language models on ptb, on one thread: each encoder's training speed, and the LSTM's time to a dev perplexity."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, islice
from typing import Any
from unittest import mock

import torch

from benchmarks.models.steps import new_fit
from benchmarks.twins.language import PlainLanguageModel, running_text
from sentlab.pipeline.models.kernels import linear
from sentlab.pipeline.models.sequence import ssm
from sentlab.pipeline.training.machine import one_core

ENCODERS = ("window", "rnn", "gru", "lstm", "tcn", "transformer", "ssm")
_GOAL, _STEPS = 130, 20
# The plain model is given up once it has had this many times as long.
_MOST_TIMES = 4


def _words_a_second(name: str, is_plain: bool) -> float:
    with ExitStack() as stack:
        if is_plain:
            stack.enter_context(mock.patch.object(linear, "_WORTH_IT", math.inf))
            stack.enter_context(mock.patch.object(ssm, "_LONGEST_BY_MATRIX", 0))
        fit = new_fit("ptb", name, *(["samples=null"] if is_plain else []))
        model: Any = fit.model
        model.network.train()
        batches = model.batches(fit.train, 1)
        model.step(next(batches))
        timed, started = list(islice(batches, _STEPS)), time.perf_counter()
        for batch in timed:
            model.step(batch)
        return sum(batch.labels.sum() for batch in timed) / (time.perf_counter() - started)


def measure() -> Iterator[str]:
    with one_core():
        yield "| encoder | words a second | with torch's products and a full softmax | ratio |\n|---|--:|--:|--:|"
        for name in ENCODERS:
            ours, plain = (_words_a_second(name, is_plain) for is_plain in (False, True))
            yield f"| {name} | {ours:,.0f} | {plain:,.0f} | {ours / plain:.1f}x |"
        yield f"\nUntil an epoch ends with a dev perplexity of at most {_GOAL}, dev scoring included.\n"
        yield "| model | epoch | seconds | dev perplexity | times sentlab's |\n|---|--:|--:|--:|--:|"
        fit, seconds = new_fit("ptb", "lstm"), 0.0
        for record in fit.epochs():
            seconds += record["seconds"]
            yield f"| lstm | {record['epoch']} | {seconds:.0f} | {record['dev_score']:.1f} | |"
            if record["dev_score"] <= _GOAL:
                break
        torch.manual_seed(0)
        twin, started = PlainLanguageModel(len(fit.model.task.words)), time.perf_counter()
        train, dev = running_text(fit.train), running_text(fit.sentences.take(fit.split.dev))
        for epoch in count(1):
            twin.train_epoch(train, epoch)
            perplexity, taken = twin.perplexity(dev), time.perf_counter() - started
            yield f"| plain | {epoch} | {taken:.0f} | {perplexity:.1f} | {taken / seconds:.1f}x |"
            if perplexity <= _GOAL or taken > _MOST_TIMES * seconds:
                break
