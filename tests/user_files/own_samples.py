"""Helpers that write a small file and read it as `check` does."""

import json

from sentlab.pipeline.user_files import audit
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.reading import read_own


def written(path, content):
    """Write text or bytes as they are, and a list as JSON or JSON Lines."""
    if isinstance(content, list):
        content = json.dumps(content) if path.suffix == ".json" else "".join(json.dumps(row) + "\n" for row in content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path, **options):
    """Return the corpus and each row's labels by name, once every line is known to be accounted for."""
    own = read_own(OwnFiles(path=path, **options))
    for file in audit.describe(own)["files"].values():
        lines = file["lines"]
        assert lines["total"] == sum(
            lines[kind] for kind in ("header", "rows", "continued", "empty", "left_out", "unlabelled")
        )
    return own.corpus, own.corpus.info.task_form.named(own.corpus.targets)


def problems(path, **options):
    return {problem.kind: problem for problem in audit.problems(read_own(OwnFiles(path=path, **options)))}
