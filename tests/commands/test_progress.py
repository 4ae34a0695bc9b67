"""What a command shows while it works."""

import logging
import os
import pty
import re
import sys
from contextlib import closing, contextmanager

import pytest

from sentlab.commands.log_display import LogDisplay
from sentlab.commands.time_left import Timed
from sentlab.pipeline.progress import Progress, long_step
from tests.programs import call, wait_for

FIT = ("fit", "films.csv", "--out", "out", "--seeds", 1, "--encoder", "none", "--workers", 0, "--folds", 2)
LOG = logging.getLogger("sentlab.pipeline.progress")


@pytest.fixture
def films(tmp_path):
    rows = (f"{word} film {letter * 3},{word}\n" for letter in "abcdefghijklmnopqrst" for word in ("good", "bad"))
    (tmp_path / "films.csv").write_text("text,label\n" + "".join(rows))
    return tmp_path


@contextmanager
def displayed(caplog):
    with closing(LogDisplay(longest_silence=0)) as display, caplog.at_level(logging.DEBUG, LOG.name):
        LOG.addHandler(display)
        try:
            yield
        finally:
            LOG.removeHandler(display)


def test_fit_has_one_bar_at_a_time_and_no_line_for_a_trial(films, caplog):
    LOG.addHandler(caplog.handler)
    try:
        said = call(films, *FIT, "--model", "nb", "--model", "majority").stderr
    finally:
        LOG.removeHandler(caplog.handler)
    assert "seed 0" not in said
    bars, reports = set(), []
    for record in (record for record in caplog.records if record.name == LOG.name):
        if hasattr(record, "progress"):
            reports.append(record.progress)
            bars.add(record.progress.task)
            assert len(bars) == 1
        else:
            bars.discard(record.ended)
    assert not bars
    for title in ("training", "training nb"):
        first, *_, last = (found for found in reports if found.title == title)
        assert first.done == 0 < first.seconds
        assert last.done == pytest.approx(last.total)


def test_fit_still_says_which_trial_failed(films):
    said = call(films, *FIT, "--model", "nb", "--set", "longest=1", ok=False).stderr
    assert "[1/2] nb longest=1 seed 0 fold 0: FAILED" in said


def test_tune_has_a_line_for_each_trial(tmp_path):
    flags = ("--corpus", "synthetic", "--model", "majority", "--seeds", 2, "--workers", 0)
    assert len(re.findall(r"\[\d/2] majority seed \d: dev", call(tmp_path, "tune", *flags).stderr)) == 2


def test_the_time_left_goes_by_the_estimate_until_there_is_a_pace():
    report = Progress("a", "encoding", 0, 100, "", seconds=600)
    timed = Timed(report, started_at=0, advanced_at=0)
    assert (timed.in_words(60), timed.share_done(60)) == ("about 9 min left", 0.1)
    assert (timed.in_words(720), timed.share_done(720)) == ("12 min so far", None)
    timed = timed.after(report._replace(done=25, note="25 texts"), now=10)
    assert (timed.in_words(15), timed.share_done(15)) == ("25 texts, about 25 s left", 0.25)
    assert timed.after(timed.progress, now=14).in_words(15) == timed.in_words(15)


@pytest.mark.parametrize(("seconds", "ending"), [(36_000, " h left\n"), (None, " s so far\n")])
def test_outside_a_terminal_a_silent_step_gets_a_plain_line(seconds, ending, caplog, capsys):
    with displayed(caplog), long_step("thinking", seconds):
        said = wait_for(lambda: capsys.readouterr().err, seconds=30)
    assert re.match(rf"thinking: [\w. ]+{ending}?", said)


def test_in_a_terminal_a_step_gets_a_bar_with_the_time_left(caplog, monkeypatch):
    ours, theirs = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    with os.fdopen(theirs, "w", encoding="utf-8") as terminal, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", terminal)
        with displayed(caplog), long_step("thinking", 36_000):
            shown = b""
            while b"left" not in shown:
                shown += os.read(ours, 4096)
    os.close(ours)
    assert re.search(r"thinking .*━.* about 10.0 h left", shown.decode(errors="replace"))
