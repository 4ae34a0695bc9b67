"""The one way to write a user's folder, on a folder of a few small files."""

import os
import shutil
import threading
from contextlib import chdir, nullcontext, suppress
from pathlib import Path

import pytest

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.storage import read_files, write_files, write_json
from sentlab.pipeline.user_folders import moving
from sentlab.pipeline.user_folders.manifest import MANIFEST, Layout, verify
from sentlab.pipeline.user_folders.writing import rewriting
from tests.programs import wait_for
from tests.steps import at_step, fill_the_disk, in_a_child, kill, last_of_each_kind, steps_of

LAYOUT = Layout("a thing", "a", ("a", "sub/b", "old/c", "new/d"))
OLD, NEW = {"a": b"1", "sub/b": b"1", "old/c": b"1"}, {"a": b"2", "sub/b": b"2", "new/d": b"2"}
MINE = {"sub/notes.txt": b"mine"}


def write(folder, files, keep_earlier=False):
    with rewriting(folder, LAYOUT, keep_earlier) as draft:
        write_files(draft.folder, files)


def shown(folder):
    return {name: content for name, content in read_files(folder).items() if name[0] != "." and MANIFEST not in name}


@pytest.fixture
def out(tmp_path):
    write(tmp_path / "out", OLD)
    write_files(tmp_path / "out", MINE)
    return tmp_path / "out"


@pytest.mark.parametrize("fault", [kill, fill_the_disk])
@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.slow
def test_a_fault_at_any_step_leaves_all_old_or_all_new(tmp_path, fault, inside):
    out, seen = tmp_path / "out", []
    whole = [OLD | MINE, NEW | MINE | {f"earlier/1/{name}": content for name, content in OLD.items()}]

    def start():
        shutil.rmtree(out, ignore_errors=True)
        write(out, OLD)
        write_files(out, MINE)

    def rewrite():
        with chdir(out) if inside else nullcontext(), suppress(OSError):
            write(Path() if inside else out, NEW, keep_earlier=True)
            return "done"

    start()
    steps = steps_of(rewrite)
    for step in range(len(steps)) if fault is kill else last_of_each_kind(steps):
        start()
        ended = at_step(step, fault, rewrite)
        if inside and fault is kill:
            assert not {b"1", b"2"} <= {shown(out).get(name) for name in OLD | NEW}
            moving.settle(out)
        seen.append(whole.index(shown(out)))
        assert seen[-1] == 1 or not ended
        verify(out)
        write(out, NEW)
        assert [path.name for path in tmp_path.rglob(".*")] == []
    assert set(seen) == {0, 1}


def test_an_undoing_that_is_killed_is_taken_up_again(out, monkeypatch):
    monkeypatch.chdir(out)
    move = moving._move
    with monkeypatch.context() as patch:
        patch.setattr(moving, "_move", lambda folder, moves: (move(folder, moves[:-2]), kill()))
        in_a_child(lambda: write(out, NEW))
    assert shown(out) not in (OLD | MINE, NEW | MINE)
    step = 0
    while not at_step(step, kill, lambda: moving.settle(out) or "done"):
        step += 1
    assert step > 5
    assert shown(out) == OLD | MINE


def test_a_first_write_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(OSError), rewriting(tmp_path / "out", LAYOUT) as draft:
        write_files(draft.folder, NEW)
        fill_the_disk()
    assert list(tmp_path.iterdir()) == []


def test_an_edited_file_is_kept_and_no_copy_replaces_another(out, caplog):
    for number in (1, 2):
        (out / "a").write_text(f"edit {number}")
        write(out, NEW)
        assert str(out / f"earlier/{number}") in caplog.text
    assert shown(out) == NEW | MINE | {"earlier/1/a": b"edit 1", "earlier/2/a": b"edit 2"}


@pytest.mark.parametrize("name", ["new/d", "new", "new/d/inner", "earlier"])
def test_a_users_file_in_the_way_is_refused_before_any_work(out, name):
    write_files(out, {name: b"mine"})
    with pytest.raises(SentlabError, match="is in the way"), rewriting(out, LAYOUT):
        pytest.fail("the work began")


def test_a_file_that_comes_in_the_way_during_the_work_is_not_replaced(out):
    with pytest.raises(SentlabError, match="unforeseen is in the way"), rewriting(out, LAYOUT) as draft:
        write_files(draft.folder, NEW | {"unforeseen": b"2"})
        (out / "unforeseen").write_text("mine")
    assert shown(out) == OLD | MINE | {"unforeseen": b"mine"}


def test_a_file_saved_just_before_the_exchange_survives(out, monkeypatch):
    exchange = moving._exchange
    monkeypatch.setattr(moving, "_exchange", lambda *both: (write_files(out, {"late": b"mine"}), exchange(*both)))
    write(out, NEW)
    assert shown(out) == NEW | MINE | {"late": b"mine"}


def test_links_modes_and_empty_folders_of_the_user_stay(out, tmp_path):
    (tmp_path / "link").symlink_to(out)
    (out / "empty").mkdir(mode=0o710)
    (out / "pointer").symlink_to("nowhere")
    out.chmod(0o750)
    write(tmp_path / "link", NEW)
    assert (tmp_path / "link").is_symlink() and shown(out) == NEW | MINE
    assert [path.stat().st_mode & 0o777 for path in (out, out / "empty")] == [0o750, 0o710]
    assert (out / "pointer").readlink() == Path("nowhere")


def test_the_current_folder_stays_the_same_folder(out, monkeypatch):
    monkeypatch.chdir(out / "sub")
    write(Path(".."), NEW)
    assert sorted(path.name for path in Path().iterdir()) == ["b", "notes.txt"]


def test_a_disk_without_hard_links_will_do(out, monkeypatch):
    monkeypatch.setattr(os, "link", lambda *_: fill_the_disk())
    write(out, NEW)
    assert shown(out.parent) == {f"out/{name}": content for name, content in (NEW | MINE).items()}


def test_a_manifest_cannot_claim_files_outside_its_folder(out, tmp_path):
    (tmp_path / "precious").write_text("mine")
    (out / "up").symlink_to(tmp_path)
    claimed = dict.fromkeys([*OLD, "../precious", "up/precious", str(tmp_path / "precious")])
    write_json(out / MANIFEST, {"holds": LAYOUT.holds, "files": claimed})
    write(out, NEW)
    assert (tmp_path / "precious").read_text() == "mine"


def test_a_second_writer_waits_and_keeps_what_the_first_wrote(out, caplog):
    second = threading.Thread(target=write, args=(out, OLD, True))
    with rewriting(out, LAYOUT) as draft:
        second.start()
        wait_for(lambda: "waiting for it to end" in caplog.text, 10)
        write_files(draft.folder, NEW)
    second.join()
    assert shown(out) == OLD | MINE | {f"earlier/1/{name}": content for name, content in NEW.items()}


def test_a_change_waits_for_a_reader(out):
    writer = threading.Thread(target=write, args=(out, NEW))
    with moving.holding(out):
        writer.start()
        writer.join(0.3)
        assert shown(out) == OLD | MINE
    writer.join()
    assert shown(out) == NEW | MINE
