"""Write a hash of one of the user's files or folders where a later stage depends on it.

dvc.yaml cannot expand a list of paths into one stage's `deps`, but it can make a small stage for each.
"""

import sys
from pathlib import Path

from sentlab.commands.program import as_a_command
from sentlab.pipeline.storage import file_sha256

if __name__ == "__main__":
    with as_a_command():
        file, out = map(Path, sys.argv[1:])
        out.parent.mkdir(parents=True, exist_ok=True)
        files = sorted(path for path in file.iterdir() if path.is_file()) if file.is_dir() else [file]
        out.write_text("".join(f"{file_sha256(path)}  {path.name}\n" for path in files))
