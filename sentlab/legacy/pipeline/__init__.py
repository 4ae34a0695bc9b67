"""Answers to the module paths of version 0.1.0, such as `pipeline.serving.pyfunc` in an old MLmodel file."""

from pkgutil import extend_path

from sentlab.pipeline.old_names import answer_under

# A user's own `pipeline` folder with no __init__.py would be hidden by this package, so it is searched first.
__path__ = extend_path([], __name__)
answer_under(__name__)
