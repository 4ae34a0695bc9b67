"""Helpers that write a small file and read it as `check` does."""

import json

from sentlab.api.checking import check_files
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
    for file in check_files(OwnFiles(path=path, **options)).files.values():
        lines = file.lines
        assert lines.total == lines.header + lines.rows + lines.continued + lines.empty + lines.left_out
    corpus = read_own(OwnFiles(path=path, **options)).corpus
    return corpus, corpus.info.task_form.named(corpus.targets)


def problems(path, **options):
    return {problem.kind: problem for problem in check_files(OwnFiles(path=path, **options)).problems}
