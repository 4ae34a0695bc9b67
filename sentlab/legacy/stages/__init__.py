"""Lets the dvc.yaml of a workspace from version 0.1.0 run `python -m stages.NAME`."""

import sentlab.stages
from sentlab.pipeline.old_names import users_folders

__path__ = [*users_folders(__name__), *sentlab.stages.__path__]
