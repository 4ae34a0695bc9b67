import pytest

from sentlab.pipeline.training.code import code_hash, module_file, source_files
from tests.builders import spec_for


def test_the_id_follows_settings_seed_fold_and_content():
    specs = [spec_for("nb"), spec_for("binb"), spec_for("nb", seed=1), spec_for("nb", fold=1), spec_for("nb", alpha=2)]
    specs.append(spec_for("nb").model_copy(update={"hashes": {"corpus": "edited"}}))
    assert len({spec.id for spec in specs}) == len(specs)


def test_the_id_ignores_names_and_paths():
    assert spec_for("binb").id == spec_for("nb", ngrams=2).id
    assert spec_for("cnn-static", vectors="a/mine.txt").id == spec_for("cnn", frozen=True, vectors="b/mine.txt").id


def test_a_models_code_includes_its_kernels_and_no_other_model_or_report():
    names = {
        file.stem
        for file in source_files(
            module_file("sentlab.pipeline.training.fit"), module_file("sentlab.pipeline.models.recursive.rntn")
        )
    }
    assert {"rntn_kernels", "levels", "compiled", "splits", "dataset", "randomness"} <= names
    assert not names & {"textcnn", "svm", "intervals", "terminal", "scheduling"}


@pytest.mark.parametrize(("edit", "same"), [('"""Words."""\nrate  =  1  # why\n', True), ("rate = 2\n", False)])
def test_only_edits_that_could_change_a_result_change_the_hash(edit, same, tmp_path):
    (tmp_path / "a.py").write_text("rate = 1\n")
    (tmp_path / "b.py").write_text(edit)
    assert (code_hash(tmp_path / "a.py") == code_hash(tmp_path / "b.py")) == same
