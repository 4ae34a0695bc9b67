"""Make a new workspace."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.studies.grid import SHIPPED

TEMPLATE = Path(__file__).parents[2] / "stages" / "template"
_IGNORED = ["/.sentlab/", "/data/", "/dvc_plots/", "/studies/", "/results/*/trials/", "/results/*/report.html"]


def init_workspace(folder: Path) -> None:
    copies = {path: folder / path.relative_to(TEMPLATE) for path in TEMPLATE.rglob("*") if path.is_file()}
    copies |= {path: folder / "grids" / path.name for path in SHIPPED.glob("*.yaml")}
    if taken := [str(path.relative_to(folder)) for path in copies.values() if path.exists()]:
        raise SentlabError(f"{folder} already has {', '.join(taken[:3])}; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".dvc").exists():
        _init_dvc(folder)
    for source, target in copies.items():
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(source, target)
    with (folder / ".gitignore").open("a") as file:
        print("", *_IGNORED, sep="\n", file=file)


def _init_dvc(folder: Path) -> None:
    in_git = any((parent / ".git").exists() for parent in folder.resolve().parents)
    mode = [] if (folder / ".git").exists() else ["--subdir"] if in_git and not _ignored(folder) else ["--no-scm"]
    for arguments in (["init", *mode], ["config", "core.analytics", "false"], ["config", "core.check_update", "false"]):
        command = [sys.executable, "-m", "dvc", *arguments]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | {"DVC_NO_ANALYTICS": "1"}, capture_output=True, text=True
        )
        if done.returncode:
            raise SentlabError(f"`dvc {' '.join(arguments)}` failed in {folder}: {done.stderr.strip()}")
    if mode == ["--no-scm"]:
        # DVC writes this only under git. Without it, a later `git init` would commit the cache, and any password.
        (folder / ".dvc" / ".gitignore").write_text("/config.local\n/tmp\n/cache\n")


def _ignored(folder: Path) -> bool:
    return subprocess.run(["git", "check-ignore", "-q", "dvc.yaml"], cwd=folder).returncode == 0
