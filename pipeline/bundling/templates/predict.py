"""Answer texts with this folder's model: `python predict.py < texts.txt`, or `from predict import predict`."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE))  # for a program that imports this from another folder

from PACKAGE.portable.running import commands  # noqa: E402
from PACKAGE.portable.running.bundled import Bundled  # noqa: E402


@cache
def load(threads: int | None = None) -> Bundled:
    """Return the model, which has `predict`, `explain`, `labels` and `description`."""
    return Bundled(HERE, threads)


def predict(texts: Any, **options: Any) -> Any:
    """Return an answer for one text, or a list of them for several. Options: `pair`, `min_confidence` and `top`.

    A model of several columns takes a dict in place of each text, or a DataFrame.
    """
    return load().predict(texts, **options)


if __name__ == "__main__":
    commands.predict(HERE)
