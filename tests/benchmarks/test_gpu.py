"""The GPU benchmark, with the CPU running what a GPU would."""

from dataclasses import replace

import pytest
import torch

from benchmarks import gpu
from benchmarks.gpu import agreement
from benchmarks.gpu.trials import Trials
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.training.machine import one_core
from tests.builders import tiny_sentence_encoder


@pytest.fixture
def trials(here):
    return Trials("synthetic", str(tiny_sentence_encoder(here / "encoder")), "cpu")


@pytest.mark.integration
def test_it_checks_and_times_a_model(trials):
    lines = list(gpu.report(trials, {"lstm": list(gpu.CORPORA)}, (1,)))
    assert all(line.startswith("| `lstm` |") and "| yes | yes |" in line for line in lines[1:7])
    assert lines[-1].startswith("| `lstm` |") and lines[-1].count("|") == 7


def test_what_there_is_no_time_for_is_named_and_does_not_pass(trials):
    with pytest.raises(SentlabError, match=r"lstm \(tags\)"):
        list(gpu.report(trials, {"lstm": ["tags"]}, (1,), seconds=-1))


@pytest.mark.parametrize(("name", "task"), [("rntn", "label"), ("window", "tags"), ("window", "lm")])
def test_a_gpu_that_trains_differently_fails_the_check(name, task, trials, monkeypatch):
    assert agreement.of_model(replace(trials, corpus=gpu.CORPORA[task]), name).holds

    def with_another_rate(self, fit):
        settings = fit.model.settings.model_copy(update={"rate": 1.1 * fit.model.settings.rate})
        return type(fit.model)(settings, replace(fit.model.task, compiled=False))

    monkeypatch.setattr(Trials, "on_the_gpu", with_another_rate)
    with pytest.raises(SentlabError, match=f"does not agree with the CPU, or with itself, for: {name}"):
        list(gpu.report(trials, {name: [task]}, (1,)))


def test_a_trial_on_a_gpu_is_exact_and_repeatable_and_leaves_the_callers_settings(monkeypatch):
    def settings():
        return torch.backends.cudnn.allow_tf32, torch.are_deterministic_algorithms_enabled()

    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with one_core(device="cuda"):
        assert settings() == (False, True)
    assert settings() == (True, False)
