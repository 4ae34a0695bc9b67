"""Libraries are set up through environment variables, which the caller's program should get back as they were."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def restoring_variables(*prefixes: str) -> Iterator[None]:
    before = {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
    try:
        yield
    finally:
        for name in [name for name in os.environ if name.startswith(prefixes) and name not in before]:
            del os.environ[name]
        os.environ.update(before)
