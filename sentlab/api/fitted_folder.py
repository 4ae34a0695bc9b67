"""Names that are still imported from here. They live in `pipeline/fitting/folder.py`."""

from sentlab.pipeline.fitting.folder import FIT, files_read
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.workspace import Workspace

__all__ = ["FIT", "files_read", "with_arm"]


def with_arm(results: Results, name: str, workspace: Workspace | None = None) -> Results:
    return results
