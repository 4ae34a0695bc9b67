"""Lets the dvc.yaml of a workspace from version 0.1.0 run `python -m stages.NAME`."""

from pkgutil import extend_path

import sentlab.stages

# A user's own `stages` folder with no __init__.py would be hidden by this package, so it is searched first.
__path__ = [*extend_path([], __name__), *sentlab.stages.__path__]
