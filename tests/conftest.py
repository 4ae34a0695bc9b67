import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from threadpoolctl import threadpool_limits

from sentlab.pipeline.catalog.recipes import forget_own_corpora, recipe_for
from sentlab.pipeline.models import registry
from sentlab.pipeline.models.plugins import use_plugins
from sentlab.pipeline.parsing.learning import train_parser
from sentlab.pipeline.parsing.parser import Sizes
from sentlab.pipeline.portable import tasks
from sentlab.pipeline.tracking.experiment import QUIET_ENVIRONMENT
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.vectors.vocabulary import Vocabulary

WITH_AN_ENCODER = ("pretrained", "encoder", "hybrid", "kernel-ridge", "few-shot", "contrastive")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # Tests that run over the registry download an encoder for these models.
        if hasattr(item, "callspec") and item.callspec.params.get("name") in WITH_AN_ENCODER:
            item.add_marker(pytest.mark.integration)
    # The longest test starts first, so that the other test process has the rest to do meanwhile.
    items.sort(key=lambda item: not item.get_closest_marker("install"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("mirror") and not os.environ.get("SENTLAB_MIRROR"):
        pytest.skip("set SENTLAB_MIRROR to test on the real corpora")


@pytest.fixture(scope="session")
def mirror():
    return Path(os.environ["SENTLAB_MIRROR"])


@pytest.fixture(autouse=True, scope="session")
def _isolated_from_the_users_setup(tmp_path_factory):
    for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS", "DVC_ROOT"):
        os.environ.pop(name, None)
    os.environ.update(QUIET_ENVIRONMENT, DVC_NO_ANALYTICS="1", SENTLAB_CACHE=str(tmp_path_factory.mktemp("downloads")))
    # Two test processes share the cores.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _without_other_tests_models_tasks_and_corpora():
    yield
    for task in tasks.all_tasks():
        if not tasks.is_built_in(task.name):
            del tasks._TASKS[task.name]
    use_plugins({})
    registry._FROM_PROGRAM.clear()
    forget_own_corpora()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder that is no workspace, with no downloaded vectors at hand."""
    folder = tmp_path / "here"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("SENTLAB_MIRROR", "")
    return folder


@pytest.fixture(scope="session")
def sample():
    corpus = recipe_for("synthetic").read([])
    return Dataset(corpus, Vocabulary.of(corpus))


@pytest.fixture(scope="session")
def small_parser(sample):
    return train_parser(sample.corpus, Sizes(word=16, affix=2, state=16, span=16), epochs=6)
