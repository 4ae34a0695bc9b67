"""Answers to the module paths of version 0.1.0, such as `pipeline.serving.pyfunc` in an old MLmodel file."""

from sentlab.pipeline.old_names import answer_under, users_folders

__path__ = users_folders(__name__)
answer_under(__name__)
