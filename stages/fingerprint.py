"""Write a hash of one of the user's files or folders where a later stage depends on it.

dvc.yaml cannot expand a list of paths into one stage's `deps`, but it can make a small stage for each.
"""

import sys
from pathlib import Path

from sentlab.commands.program import as_a_command
from sentlab.pipeline.storage import file_sha256


def _files_under(folder: Path) -> list[Path]:
    """Return a folder's files, and those of its subfolders, where an encoder keeps its pooling. Skip hidden folders."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(
        path for path in files if not any(part.startswith(".") for part in path.parent.relative_to(folder).parts)
    )


def main(file: Path, out: Path) -> None:
    folder, files = (file, _files_under(file)) if file.is_dir() else (file.parent, [file])
    hashes = "".join(f"{file_sha256(path)}  {path.relative_to(folder)}\n" for path in files)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(hashes)


if __name__ == "__main__":  # as the workspaces of version 0.2.0 run it
    with as_a_command():
        main(*map(Path, sys.argv[1:]))
