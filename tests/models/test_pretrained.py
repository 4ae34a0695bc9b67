import shutil

import pytest
from huggingface_hub import scan_cache_dir, snapshot_download

from sentlab.pipeline.models.pretrained.fine_tuned import Pretrained, PretrainedSettings
from tests.builders import SMALL_ENCODER
from tests.programs import call, rows_by_arm

pytestmark = pytest.mark.integration


def fingerprint(encoder):
    return Pretrained.fingerprint(PretrainedSettings(encoder=str(encoder)))


def test_an_encoder_on_the_hub_is_known_by_its_commit():
    commit = fingerprint(SMALL_ENCODER)
    cached = next(repo for repo in scan_cache_dir().repos if repo.repo_id == SMALL_ENCODER)
    assert commit == cached.refs["main"].commit_hash


def test_an_encoder_in_a_folder_is_known_by_its_files(tmp_path):
    for name, weights in {"first": "a", "copy": "a", "changed": "b"}.items():
        shutil.copytree(snapshot_download(SMALL_ENCODER, allow_patterns="config.json"), tmp_path / name)
        (tmp_path / name / "model.safetensors").write_text(weights)
    assert fingerprint(tmp_path / "first") == fingerprint(tmp_path / "copy") != fingerprint(tmp_path / "changed")
    (tmp_path / "copy" / "model.safetensors").write_text("b")
    assert fingerprint(tmp_path / "copy") == fingerprint(tmp_path / "changed")


def test_tune_trains_an_encoder_named_by_the_user(tmp_path):
    grid = f"corpora: [synthetic]\nseeds: 1\narms: [{{model: pretrained, settings: {{encoder: {SMALL_ENCODER}}}}}]\n"
    (tmp_path / "mine.yaml").write_text(grid + "defaults: {epochs: 1, unit: sentences, longest: 8}\n")
    call(tmp_path, "tune", "--grid", "mine.yaml", "--out", "out", "--workers", 0)
    assert rows_by_arm(tmp_path / "out")["pretrained"]["metrics"]["accuracy"]["mean"] > 0.55
