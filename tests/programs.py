"""Run sentlab and DVC as a user does, and look at what they leave."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def environment(**extra):
    return os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        **extra,
    }


def command(program, *arguments):
    start = [str(ROOT / "cli.py")] if program == "sentlab" else ["-m", program]
    return [sys.executable, *start, *map(str, arguments)]


def run(folder, *arguments, ok=True, **extra):
    done = subprocess.run(
        command(*arguments), cwd=folder, env=environment(**extra), capture_output=True, text=True, timeout=600
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def rows_by_arm(results):
    return {row["arm"]: row for row in json.loads((results / "summary.json").read_text())["rows"]}


def mlflow_client(workspace):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{workspace}/.sentlab/mlflow.db")


def mlflow_runs(workspace, grid, kind):
    client = mlflow_client(workspace)
    return client.search_runs([client.get_experiment_by_name(grid).experiment_id], f"tags.kind = '{kind}'")
