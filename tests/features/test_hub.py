"""Fetching encoders, from a small Hub of the tests' own on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from sentlab.pipeline.features.sources import ENGLISH, MULTILINGUAL, OTHER_ENGLISH, locate, usual_revision
from tests.programs import run_python

MAIN = "a" * 40
PLAIN = ["config.json", "model.safetensors", "tokenizer.json"]
WHOLE = [*PLAIN, "modules.json", "sentence_bert_config.json", "1_Pooling/config.json"]


class Hub(BaseHTTPRequestHandler):
    """It answers as the real one does. Each file holds its own name."""

    def do_GET(self):
        parts = unquote(urlsplit(self.path).path).removeprefix("/api/models").strip("/").split("/", 4)
        _, model, asked, revision, name = (*parts, "", "", "", "")[:5]
        files, commit = PLAIN if model == "plain" else WHOLE, MAIN if revision in ("", "main") else revision
        if model == "mistyped":
            return self.answer(401, "Invalid username or password.", {"X-Error-Code": "RepoNotFound"})
        if model == "busy":
            return self.answer(403, "")
        if len(commit) != len(MAIN):
            return self.answer(404, "", {"X-Error-Code": "RevisionNotFound"})
        if asked == "tree":
            listed = [{"type": "file", "path": file, "size": len(file), "oid": oid(file)} for file in files]
            return self.answer(200, json.dumps(listed))
        if asked != "resolve":
            return self.answer(200, json.dumps({"id": "/".join(parts[:2]), "sha": commit}))
        if model == "gated":
            return self.answer(401, "", {"X-Error-Code": "GatedRepo"})
        if name not in files:
            return self.answer(404, "", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        self.answer(200, name, {"X-Repo-Commit": commit, "ETag": f'"{oid(name)}"'})

    do_HEAD = do_GET

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def oid(name):
    return hashlib.sha1(name.encode()).hexdigest()


# The Hub's client reads its settings when it is imported, so each script has a process of its own.
SCRIPT = """
import json
from contextlib import suppress
from huggingface_hub import hf_hub_download
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.features.sources import locate

for name, files in FETCHED_BY_OTHERS.items():
    for file in files:
        with suppress(OSError):
            hf_hub_download(name, file)
found = {}
for asked in ASKED:
    try:
        found[asked] = str(locate(*asked.split("@")).folder)
    except SentlabError as error:
        found[asked] = str(error)
print(json.dumps(found))
"""
BY_OTHERS = {
    "some/part": PLAIN,
    "other/part": PLAIN,
    "other/whole": WHOLE,
    "other/plain": [*PLAIN, "modules.json"],
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """What `locate` gives with the Hub there, and then with the Hub gone."""
    folder = tmp_path_factory.mktemp("hub")

    def ask(asked, by_others):
        variables = {"HF_ENDPOINT": address, "HF_HOME": str(folder), "HF_HUB_CACHE": str(folder / "hub")}
        variables |= {"HF_TOKEN": "", "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        script = f"ASKED, FETCHED_BY_OTHERS = {asked}, {by_others}{SCRIPT}"
        return json.loads(run_python(folder, script, **variables).stdout)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        try:
            names = ["some/part", "some/plain", "some/gated", "some/mistyped", "some/busy", "some/one@v9", "a name"]
            there = ask([*names, ENGLISH, f"{ENGLISH}@main"], BY_OTHERS)
        finally:
            server.shutdown()
    return there, ask([*BY_OTHERS, "some/plain", "some/new", ENGLISH], {})


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("some/gated", "it is gated; accept its terms"),
        ("some/mistyped", "no folder and no public model on the Hub has that name"),
        ("a name", "no folder and no public model on the Hub has that name"),
        ("some/one@v9", "it has no revision 'v9'"),
        ("some/busy", "the Hub refused it, with status 403"),
    ],
)
def test_a_refusal_is_given_its_real_cause(answers, asked, cause):
    assert cause in answers[0][asked] and "network" not in answers[0][asked]


def test_only_a_hub_that_cannot_be_reached_is_blamed_on_the_network(answers):
    assert "check your network" in answers[1]["some/new"]


def test_a_part_that_another_library_fetched_is_completed_or_else_refused(answers):
    there, gone = answers
    assert all(Path(there["some/part"], name).is_file() for name in WHOLE)
    assert "the Hub's cache has it without modules.json" in gone["other/part"]


@pytest.mark.parametrize("name", ["some/part", "some/plain", "other/whole", "other/plain", ENGLISH])
def test_what_is_known_to_be_whole_needs_no_hub(answers, name):
    assert Path(answers[1][name], "config.json").is_file()


def test_a_default_encoder_stays_at_its_commit_unless_a_branch_is_asked_for(answers):
    pinned, branch = (Path(answers[0][asked]).name for asked in (ENGLISH, f"{ENGLISH}@main"))
    assert (pinned, branch) == (usual_revision(ENGLISH), MAIN) and pinned != MAIN


@pytest.mark.integration
@pytest.mark.parametrize(("name", "prompt"), [(ENGLISH, ""), (OTHER_ENGLISH, "query: "), (MULTILINGUAL, "")])
def test_the_real_hub_has_each_default_encoders_commit(name, prompt):
    assert locate(name)[1:] == (usual_revision(name), prompt)
