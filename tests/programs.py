"""Run sentlab and DVC as a user does, and look at what they leave."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import psutil
import pytest

from sentlab.cli import app
from sentlab.commands.program import as_a_command
from sentlab.pipeline.checking import read_yaml

ROOT = Path(__file__).parents[1]
MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script> {{ 7*7 }} good'


def environment(**extra):
    return os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        **extra,
    }


def command(program, *arguments):
    start = [str(ROOT / "cli.py")] if program == "sentlab" else ["-m", program]
    return [sys.executable, *start, *map(str, arguments)]


def run(folder, *arguments, ok=True, inside=(), **extra):
    done = subprocess.run(
        [*inside, *command(*arguments)],
        cwd=folder,
        env=environment(**extra),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def start(folder, *arguments, **variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell tells its background jobs, and so a test run among them, to ignore Ctrl-C.
    session = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    return psutil.Popen(command(*arguments), cwd=folder, env=environment(**variables), **session, **pipes)


@contextmanager
def running(arguments, **variables):
    """Run a server, and give the address that it prints and its process."""
    with subprocess.Popen(arguments, env=environment(**variables), stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            assert {found.laddr.ip for found in psutil.Process(process.pid).net_connections()} <= {"127.0.0.1", "::1"}
            yield url, process
        finally:
            process.terminate()


@contextmanager
def served(model, *options, **variables):
    with running(command("sentlab", "serve", model, "--port", 0, *options), **variables) as (url, _):
        yield url


def call(folder, *arguments, ok=True, typed="", **extra):
    """Run a sentlab command in this process, which saves the seconds that its imports take.

    `ok=None` takes any end, and `typed` is its standard input.
    """
    arguments, streams = (
        list(map(str, arguments)),
        [io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2)],
    )
    with (
        chdir(folder),
        redirect_stdout(streams[0]),
        redirect_stderr(streams[1]),
        mock.patch.dict(os.environ, extra),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(typed.encode())), "utf-8")),
        mock.patch.object(sys, "argv", ["sentlab", *arguments]),
        pytest.raises(SystemExit) as ended,
        as_a_command(),
    ):
        app(arguments)
    for stream in streams:
        stream.seek(0)
    stdout, stderr, code = streams[0].read(), streams[1].read(), ended.value.code
    if isinstance(code, str):  # as Python does with it
        stderr, code = f"{stderr}{code}\n", 1
    assert ok is None or (code == 0) == ok, stdout + stderr
    return subprocess.CompletedProcess(arguments, code, stdout, stderr)


def run_python(folder, script, ok=True, **extra):
    """Run a script that lies in `folder`, as a user's does."""
    (folder / "script.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=folder, env=environment(**extra), capture_output=True, text=True, timeout=600
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def set_params(workspace, **values):
    params = read_yaml(ROOT / "stages/template/params.yaml") | values
    (workspace / "params.yaml").write_text(json.dumps(params))


def rows_by_arm(results):
    return {row["arm"]: row for row in json.loads((results / "summary.json").read_text())["rows"]}


def predictions_by_trial(results):
    return {path.parent.name: path.read_bytes() for path in results.glob("trials/*/predictions.arrow")}


def wait_for(found, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


def mlflow_client(workspace):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{workspace}/.sentlab/mlflow.db")


def mlflow_runs(workspace, grid, kind):
    client = mlflow_client(workspace)
    return client.search_runs([client.get_experiment_by_name(grid).experiment_id], f"tags.kind = '{kind}'")


@contextmanager
def browser_page():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not found:
        pytest.skip("install Chromium to test the pages")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    quiet.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=found, args=quiet) as browser:
        yield browser.new_page(viewport={"width": 1280, "height": 800})


def classify(page, text, button="button"):
    page.fill("textarea", text)
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.click(button)
    page.wait_for_selector("#answer:not([aria-busy])")
    assert page.input_value("textarea") == text
    assert page.locator("#answer img, #answer script").count() == 0
