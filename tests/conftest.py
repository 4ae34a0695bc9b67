import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from sentlab.pipeline.corpora.published.catalog import recipe_for
from sentlab.pipeline.parsing.learning import train_parser
from sentlab.pipeline.parsing.parser import Sizes
from sentlab.pipeline.tracking.experiment import QUIET_ENVIRONMENT
from sentlab.pipeline.training.dataset import Dataset
from sentlab.pipeline.training.machine import one_core
from sentlab.pipeline.vectors.vocabulary import Vocabulary

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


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
    with one_core():
        torch.set_flush_denormal(False)  # hypothesis refuses to draw floats otherwise
        yield


@pytest.fixture(scope="session")
def sample():
    corpus = recipe_for("synthetic").read([])
    return Dataset(corpus, Vocabulary.of(corpus))


@pytest.fixture(scope="session")
def small_parser(sample):
    return train_parser(sample.corpus, Sizes(word=16, affix=2, state=16, span=16), epochs=6)
