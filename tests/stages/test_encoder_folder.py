"""A grid's encoder folder is a dependency of DVC's `train` stage."""

import shutil

import pytest

from tests.builders import plugin_source
from tests.programs import ROOT, run, set_params

GRID = """
corpora: [synthetic]
vectors: [{source: corpus, dim: 4, epochs: 1}]
seeds: 1
arms: [majority, {model: mine, settings: {encoder: encoders/small}}]
"""
# It names its encoder as the built-in models do, but never loads it, which would take most of the test's time.
WITH_AN_ENCODER = """
    class Settings(sentlab.Settings):
        encoder: str = ""

    @classmethod
    def fingerprint(cls, settings):
        from sentlab.pipeline.features.sources import locate

        return locate(settings.encoder).id
"""


@pytest.mark.integration
def test_an_encoders_folder_must_be_listed_and_changing_it_retrains_only_its_trials(tmp_path):
    shutil.copytree(ROOT / "stages/template", tmp_path, dirs_exist_ok=True)
    files = {
        ".dvc/config": "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n",
        "grids/mine.yaml": GRID,
        "mine.py": plugin_source(more=WITH_AN_ENCODER),
    }
    for name in ("config.json", "model.safetensors", "vocab.txt", "1_Pooling/config.json"):
        files[f"encoders/small/{name}"] = "{}"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    params = {"grid": "mine", "plugins": ["mine.py"], "workers": 0}
    set_params(tmp_path, **params)
    assert "add encoders/small to `files`" in run(tmp_path, "dvc", "repro", "train", ok=False).stderr
    set_params(tmp_path, **params, files=["encoders/small"])
    assert "2 trials, 0 done before, 2 to train" in run(tmp_path, "dvc", "repro", "train").stderr
    (tmp_path / "encoders/small/1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    assert "2 trials, 1 done before, 1 to train" in run(tmp_path, "dvc", "repro", "train").stderr
