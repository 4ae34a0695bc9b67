import hashlib
import io
import socket
import threading
import traceback
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sentlab.commands.program import as_a_command
from sentlab.pipeline.catalog import download
from sentlab.pipeline.catalog.download import locate
from sentlab.pipeline.catalog.recipe import Source
from sentlab.pipeline.messages import SentlabError

CONTENT = b"a fine film\n" * 20_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
CUT, STALL = "cut", "stall"


class Handler(BaseHTTPRequestHandler):
    """Plays a path's replies in turn and then repeats the last: a body, a status, CUT or STALL."""

    def do_GET(self):
        self.server.requests.append(self.path)
        replies = self.server.replies.get(self.path, [404])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply == STALL:
            self.server.closing.wait()
        elif isinstance(reply, int):
            self.send_error(reply)
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT if reply == CUT else reply)))
            self.end_headers()
            self.wfile.write(CONTENT[:100_000] if reply == CUT else reply)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests, server.closing = {}, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def closed_address():
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{never_listening.getsockname()[1]}"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("SENTLAB_MIRROR", raising=False)
    monkeypatch.setattr(download, "RETRY_PAUSES", (0, 0))
    return tmp_path / "cache"


def served(server, *replies_by_url):
    server.replies = {f"/{index}": list(replies) for index, replies in enumerate(replies_by_url)}
    return Source("reviews.txt", tuple(server.url + path for path in server.replies), SHA256)


def folder_holding(folder, content):
    folder.mkdir()
    (folder / "reviews.txt").write_bytes(content)
    return folder


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_downloads_once(server, cache):
    source = served(server, [CONTENT])
    assert locate(source) == locate(source) == cache / "reviews.txt"
    assert [path.read_bytes() for path in cache.iterdir()] == [CONTENT]
    assert server.requests == ["/0"]


def test_progress_goes_to_stderr(server, capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    locate(served(server, [CONTENT])).unlink()
    assert capsys.readouterr() == ("", "")
    with as_a_command():
        locate(served(server, [CONTENT]))
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "0.2 of 0.2 MB" in printed.err


def test_mirror_comes_before_folders_and_folders_before_cache(server, cache, tmp_path, monkeypatch):
    source = served(server, [CONTENT])
    folder_holding(cache, CONTENT)
    folder = folder_holding(tmp_path / "folder", CONTENT)
    assert locate(source, [tmp_path / "absent", folder]).parent == folder
    monkeypatch.setenv("SENTLAB_MIRROR", str(folder_holding(tmp_path / "mirror", CONTENT)))
    assert locate(source, [folder]).parent == tmp_path / "mirror"
    assert server.requests == []


def test_mirror_is_used_in_place(server, cache, tmp_path, monkeypatch):
    monkeypatch.setenv("SENTLAB_MIRROR", str(folder_holding(tmp_path / "mirror", CONTENT)))
    locate(served(server, [CONTENT]))
    assert not cache.exists()


def test_wrong_file_in_mirror_is_reported_and_left_alone(server, tmp_path, monkeypatch, caplog):
    mirror = folder_holding(tmp_path / "mirror", b"other")
    monkeypatch.setenv("SENTLAB_MIRROR", str(mirror))
    assert locate(served(server, [CONTENT])).read_bytes() == CONTENT
    assert f"ignoring {mirror / 'reviews.txt'}" in caplog.text
    assert (mirror / "reviews.txt").read_bytes() == b"other"


def test_mirror_that_is_no_folder_is_reported(server, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("SENTLAB_MIRROR", str(tmp_path / "typo"))
    locate(served(server, [CONTENT]))
    assert "typo is not a folder" in caplog.text


def test_damaged_cache_is_replaced(server, cache):
    folder_holding(cache, CONTENT[:-1])
    assert locate(served(server, [CONTENT])).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", [503, 429, CUT, STALL])
def test_passing_faults_are_retried(server, fault, monkeypatch):
    if fault == STALL:
        monkeypatch.setattr(download, "SILENCE_SECONDS", 0.5)
    assert locate(served(server, [fault, CONTENT])).read_bytes() == CONTENT


def test_lasting_faults_move_on_to_the_next_url(server):
    assert locate(served(server, [404], [b"<html>moved</html>"], [CONTENT])).read_bytes() == CONTENT
    assert server.requests == ["/0", "/1", "/2"]


@pytest.mark.parametrize(("fault", "reason"), [(CUT, "cut short"), (b"other", "wrong sha256"), (500, "HTTP 500")])
def test_failed_download_leaves_nothing(server, cache, fault, reason):
    with pytest.raises(SentlabError, match=reason):
        locate(served(server, [fault]))
    assert list(cache.iterdir()) == []


def test_member_pin_accepts_any_zip_with_that_member(server):
    repacked = zipped(readme=b"new", inner=CONTENT)
    urls = served(server, [b"no zip"], [zipped(other=CONTENT)], [zipped(inner=b"other")], [repacked]).urls
    assert locate(Source("reviews.zip", urls, SHA256, member="inner")).read_bytes() == repacked


def test_no_network_names_the_file_the_urls_and_the_cures(closed_address):
    urls = (f"http://{closed_address}/first", f"http://{closed_address}/second")
    with pytest.raises(SentlabError) as raised:
        locate(Source("reviews.txt", urls, SHA256))
    for part in ("reviews.txt", *urls, "no connection", "SENTLAB_MIRROR", "sentlab demo"):
        assert part in str(raised.value)


def test_credentials_reach_no_message(server, closed_address, caplog):
    caplog.set_level("DEBUG", "sentlab")
    address = server.url.removeprefix("http://")
    server.replies = {"/wrong?key=hunter2": [b"other"]}
    places = (f"{closed_address}/closed", f"{address}/absent", f"{address}/wrong")
    urls = tuple(f"http://ann:hunter2@{place}?key=hunter2" for place in places)
    with pytest.raises(SentlabError) as raised:
        locate(Source("reviews.txt", urls, SHA256))
    shown = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert all(place in shown for place in places)
    assert "hunter2" not in shown


def test_unusable_cache_names_its_variable(server, cache):
    cache.write_text("a file")
    with pytest.raises(SentlabError, match="SENTLAB_CACHE"):
        locate(served(server, [CONTENT]))


def test_racing_downloads_all_get_the_whole_file(server, cache):
    source = served(server, [CONTENT])
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: locate(source).read_bytes(), range(4))) == {CONTENT}
    assert len(list(cache.iterdir())) == 1
