"""A cache can be lost, but is never believed when wrong."""

import shutil

import numpy as np
import pytest
from safetensors.numpy import save

from sentlab.pipeline.catalog.download import cache_folder
from sentlab.pipeline.corpora.corpus import Corpus
from sentlab.pipeline.features.cache import encoded_texts
from sentlab.pipeline.features.sources import locate
from sentlab.pipeline.parsing import learning
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study, remembered_design
from sentlab.pipeline.studies.grid import Grid
from sentlab.pipeline.studies.preparing.parsers import parser_for
from sentlab.pipeline.studies.preparing.preparation import prepare
from sentlab.pipeline.studies.stored.store import TrialStore
from sentlab.pipeline.training.trial import Options, trial_reports
from sentlab.pipeline.workspace import Workspace
from tests.builders import reviews, spec_for, tiny_sentence_encoder
from tests.programs import call, predictions_by_trial

pytestmark = pytest.mark.slow


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    # The last digit of a JSON file, so that the file still parses.
    digits = [place for place, byte in enumerate(content) if path.suffix == ".json" and chr(byte).isdigit()]
    content[digits[-1] if digits else len(content) // 2] ^= 1
    path.write_bytes(content)


def empty(path):
    path.write_bytes(b"")


def remove(path):
    path.unlink()


every_harm = pytest.mark.parametrize("harm", [flip_a_bit, empty, remove])


def contents(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


@pytest.fixture
def design(tmp_path):
    (tmp_path / "words.txt").write_text("the 1 0\nplot 0 1\nis 1 1\n")
    arms = [
        {"model": "vecavg", "settings": {"vectors": str(tmp_path / "words.txt")}},
        {"model": "rntn", "settings": {"trees": "balanced", "unit": "sentences"}},
    ]
    return design_study(Grid(name="small", corpora=["synthetic"], arms=arms), Overrides())


@every_harm
def test_any_file_of_prepared_data_is_made_again(tmp_path, design, harm):
    prepare(design, workspace := Workspace(tmp_path))
    sound = contents(workspace.prepared)
    assert {"sentences", "phrases", "vocabulary", "vectors", "shapes"} <= {path.stem for path in sound}
    for path in sound:
        harm(path)
        prepare(design, workspace)
        assert contents(workspace.prepared) == sound, path


def test_sound_data_is_left_alone_and_damage_is_named(tmp_path, design, caplog):
    corpus = prepare(design, workspace := Workspace(tmp_path)).corpus("synthetic")
    written = {path: path.stat().st_mtime_ns for path in contents(workspace.prepared)}
    prepare(design, workspace)
    assert {path: path.stat().st_mtime_ns for path in written} == written
    assert "damaged" not in caplog.text
    flip_a_bit(corpus / "sentences.arrow")
    prepare(design, workspace)
    assert f"{corpus} is damaged, and will be made again" in caplog.messages


def test_a_corpus_has_the_same_hash_in_the_cache_as_outside(tmp_path, design):
    cached = prepare(design, Workspace(tmp_path)).corpus("synthetic")
    Corpus.load(cached).save(tmp_path / "plain")
    assert (tmp_path / "plain/corpus.json").read_bytes() == (cached / "corpus.json").read_bytes()


def test_a_remembered_design_is_not_believed_once_changed(tmp_path):
    grid = Grid(name="small", corpora=["synthetic"], arms=[{"model": "nb", "settings": {"longest": 424242}}])
    sound = remembered_design(grid, Overrides(), tmp_path).rows
    (path,) = tmp_path.glob("designs/*.json")
    path.write_text(path.read_text().replace("424242", "424243"))
    assert remembered_design(grid, Overrides(), tmp_path).rows == sound


def test_a_harmed_parser_is_trained_again(tmp_path, monkeypatch, small_parser):
    monkeypatch.setenv("SENTLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(learning, "train_parser", lambda _: small_parser)  # one of full size takes a minute
    parser_for("synthetic", [])
    (folder,) = (path for path in cache_folder().glob("parsers/*") if path.is_dir())
    sound = contents(folder)
    for name, harm in {"weights.safetensors": flip_a_bit, "words.arrow": empty, "parser.json": remove}.items():
        harm(folder / name)
        parser_for("synthetic", [])
        assert contents(folder) == sound, name


@every_harm
@pytest.mark.parametrize("suffix", ["arrow", "seal"])
def test_encoded_texts_are_encoded_again(tmp_path, harm, suffix):
    texts, encoder = [text for text, _ in reviews()], locate(str(tiny_sentence_encoder(tmp_path / "encoder")))
    sound = encoded_texts(texts, encoder, tmp_path / "cache", False)
    harm(next(tmp_path.glob(f"cache/*/*.{suffix}")))
    assert np.array_equal(encoded_texts(texts, encoder, tmp_path / "cache", False).vectors, sound.vectors)
    assert len(list(tmp_path.glob("cache/*/*.arrow"))) == 1


@pytest.fixture(scope="module")
def trial_files(sample):
    *_, last = trial_reports(spec_for("nb"), sample, None, Options(keep_model=True))
    return last.files


@every_harm
def test_a_stored_trial_with_any_file_harmed_is_not_used(tmp_path, trial_files, harm):
    store = TrialStore(tmp_path)
    for name in trial_files:
        store.add("one", trial_files, {})
        assert store.has_weights("one")
        harm(tmp_path / "one" / name)
        assert not store.has_weights("one"), name
        assert name.startswith("model/") or not store.has("one"), name


def test_a_trial_that_seems_to_be_of_a_newer_format_is_only_damaged(tmp_path, trial_files):
    (store := TrialStore(tmp_path)).add("one", trial_files, {})
    record = tmp_path / "one/trial.json"
    record.write_text(record.read_text().replace('"format": 1', '"format": 9'))
    assert not store.has("one")


def test_a_store_from_before_seals_keeps_its_trials_and_its_name(tmp_path, trial_files):
    (store := TrialStore(tmp_path / "new")).add("one", trial_files, {})
    name = store.name
    old = TrialStore(shutil.copytree(store.root, tmp_path / "old", ignore=shutil.ignore_patterns("*.seal")))
    assert old.has_weights("one") and old.name == name


@every_harm
def test_a_store_whose_name_is_harmed_gets_another(tmp_path, harm):
    first = TrialStore(tmp_path).name
    harm(tmp_path / "store.json")
    assert first != TrialStore(tmp_path).name == TrialStore(tmp_path).name


@every_harm
def test_a_trial_does_not_go_on_from_a_harmed_snapshot(tmp_path, harm):
    (store := TrialStore(tmp_path)).keep_snapshot("one", snapshot := save({"weights": np.zeros(100)}))
    assert store.snapshot("one") == snapshot
    harm(store.snapshots / "one.safetensors")
    assert store.snapshot("one") is None


def test_a_study_gives_the_same_results_after_every_cached_file_is_harmed(here):
    def tune():
        call(here, "tune", "--corpus", "synthetic", "--model", "nb", "--seeds", 1, "--workers", 0, "--out", "out")
        return predictions_by_trial(here / "out"), (here / "out/table.csv").read_bytes()

    sound = tune()
    for harm in (flip_a_bit, empty, remove):
        for path in [*contents(here / ".sentlab/data"), *contents(here / ".sentlab/trials")]:
            if path.suffix != ".seal":
                harm(path)
        assert tune() == sound, harm
