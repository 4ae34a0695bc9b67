"""`cp` writes into a file that a server may have mapped. The server must go on with what it loaded."""

import shutil
from pathlib import Path

import pytest

import sentlab
from sentlab.pipeline.portable.running.bundled import Bundled
from sentlab.pipeline.portable.server.app import build_app
from tests.builders import saved_model, tiny_sentence_encoder
from tests.serving.test_bundles import fitted


def server(folder):
    model = Bundled(folder) if (folder / "bundle.json").exists() else sentlab.load(folder)
    return build_app(model, "127.0.0.1").test_client()


def answers(client):
    # A large request is answered by a copy of the model, which is made only when the first one comes.
    found = [client.post("/predict", json={"texts": ["Anna said the plot was lovely"] * n}) for n in (1, 100)]
    assert [of.status_code for of in found] == [200, 200], found[-1].json
    return [of.json for of in found]


@pytest.mark.slow
def test_a_server_goes_on_with_what_it_loaded(sample, small_parser, here):
    encoder, intact = tiny_sentence_encoder(here / "tiny"), here / "intact"
    for task, name, settings in [("label", "hybrid", {}), ("label", "pretrained", {"epochs": 1}), ("tags", "crf", {})]:
        model = fitted(task, name, encoder, set=settings).model
        model.save(intact / name)
        sentlab.bundle(model, intact / f"{name}-bundle", eight_bit=False)
    saved_model(intact / "rntn", "rntn", sample, small_parser)
    for folder in shutil.copytree(intact, here / "served").iterdir():
        expected, client = answers(server(intact / folder.name)), server(folder)
        for path in filter(Path.is_file, folder.rglob("*")):
            # Its length stays, since reading a mapped file that was cut short would end this process.
            with path.open("r+b") as file:
                file.write(b"x" * path.stat().st_size)
        assert answers(client) == expected, folder
