"""Outside a workspace, `fit` leaves MLflow alone until its runs are asked for."""

import os
import signal
import sqlite3
from contextlib import closing, suppress

import pytest

from tests.programs import browser_page, call, mlflow_client, mlflow_runs, run_python, set_params, start, wait_for
from tests.tracking.test_ui import fetch

QUICK = ("--seeds", 1, "--encoder", "none", "--workers", 0, "--folds", 2)


def write_films(folder, letters="abcdefghijklmnopqrst"):
    folder.mkdir(exist_ok=True)
    rows = (f"{word} film {letter * 3},{word}\n" for letter in letters for word in ("good", "bad"))
    (folder / "films.csv").write_text("text,label\n" + "".join(rows) + "good zzz zz,bad\n")


def fit(folder, *flags, **keywords):
    return call(folder, "fit", "films.csv", "--out", "out", *QUICK, *(flags or ("--model", "nb")), **keywords)


def described_runs(folder):
    """Return what MLflow has, but for times and the ids that it drew."""
    runs = [run for kind in ("trial", "arm", "report") for run in mlflow_runs(folder, "fit-films.csv", kind)]
    keys = {run.info.run_id: run.data.tags["sentlab.id"] for run in runs}
    return {
        keys[run.info.run_id]: (
            run.info.run_name,
            run.info.status,
            run.data.params,
            run.data.metrics | {"seconds": None},
            keys.get(run.data.tags.get("mlflow.parentRunId")),
            [file.path for file in mlflow_client(folder).list_artifacts(run.info.run_id)],
        )
        for run in runs
    }


def test_neither_the_command_nor_python_imports_mlflow(tmp_path):
    write_films(tmp_path)
    script = f"""
import sys
import sentlab
from sentlab.cli import app

sentlab.fit("films.csv", out="python", model="nb", seeds=1, encoder="none", folds=2)
app(["fit", "films.csv", "--out", "command", "--model", "nb", *map(str, {QUICK})], standalone_mode=False)
print("imported:", *sorted({{"mlflow", "ray", "torch", "numba", "matplotlib"}} & set(sys.modules)))
"""
    assert run_python(tmp_path, script).stdout.splitlines()[-1] == "imported:"
    assert len(list(tmp_path.glob("*/report.html"))) == 2
    assert not list(tmp_path.rglob("mlflow.*"))


def test_late_runs_are_those_that_a_workspace_logs_at_once_even_for_replaced_and_failed_fits(tmp_path):
    outside, inside = tmp_path / "outside", tmp_path / "inside"
    (inside / "grids").mkdir(parents=True)
    set_params(inside)
    for folder in (outside, inside):
        write_films(folder)
        fit(folder)
        fit(folder, "--model", "nb", "--model", "majority", "--set", "nb.longest=1", ok=False)
        write_films(folder, "abcdefghijklmnopqrstuv")
        fit(folder)
    assert not (outside / "out/.sentlab/mlflow.db").exists()
    call(outside / "out", "log")
    late = described_runs(outside / "out")
    assert late == described_runs(inside)
    assert [name for name, *_ in late.values()].count("report on films.csv") == 2
    assert "FAILED" in {status for _, status, *_ in late.values()}


def test_a_tracking_uri_gets_the_runs_at_once(tmp_path):
    write_films(tmp_path)
    fit(tmp_path, MLFLOW_TRACKING_URI=f"sqlite:///{tmp_path}/runs.db")
    with closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (4,)


@pytest.mark.integration
def test_the_ui_logs_the_runs_and_shows_a_report_without_links(tmp_path):
    write_films(tmp_path)
    fit(tmp_path)
    assert 'href="errors.csv"' in (tmp_path / "out/report.html").read_text()
    server = start(tmp_path / "out", "sentlab", "ui")
    try:
        link = server.stdout.readline().removeprefix("fit-films.csv: ").strip()
        wait_for(lambda: fetch(f"{link.partition('/#')[0]}/health"))
        (report,) = mlflow_runs(tmp_path / "out", "fit-films.csv", "report")
        with browser_page() as page:
            # These would have the server look for language models on this machine.
            page.route("**/assistant/providers/*/*", lambda route: route.abort())
            page.goto(f"{link.partition('?')[0]}/{report.info.run_id}/artifacts/report.html", timeout=120_000)
            shown = page.frame_locator("iframe")
            shown.get_by_text("errors.csv has all").wait_for(timeout=120_000)
            assert shown.get_by_role("link").count() == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.communicate()
