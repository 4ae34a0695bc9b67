from functools import cache

import pytest

from tests.tasks.cases import CASES
from tests.tasks.user import User


@pytest.fixture(scope="session")
def studies(tmp_path_factory):
    """The one folder of all studies, so that they share a trial store and MLflow's database."""
    return tmp_path_factory.mktemp("studies")


@pytest.fixture(scope="session")
def user_of(tmp_path_factory, studies):
    """Gives the same `User` for a case's name to every test of this process."""
    cases = {case.name: case for case in CASES}
    return cache(lambda name: User(cases[name], tmp_path_factory.mktemp(name), studies))
