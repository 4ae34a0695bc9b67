import re

from sentlab.pipeline.checking import read_yaml
from tests.programs import ROOT, call


def test_the_workspace_template_is_this_pipeline_without_its_code():
    text = (ROOT / "dvc.yaml").read_text()
    without_code = re.sub(r"\A#.*\n| +- (stages|pipeline)\n", "", text).replace("stages/template/", "")
    assert re.sub(r" +deps:\n(?! +-)", "", without_code) == (ROOT / "stages/template/dvc.yaml").read_text()


def test_each_stage_depends_on_all_the_code_that_it_may_run():
    """The stages with `foreach` only hash a user's file."""
    stages = {name: stage for name, stage in read_yaml(ROOT / "dvc.yaml")["stages"].items() if "foreach" not in stage}
    assert list(stages) == ["download", "parse", "embed", "trees", "train", "evaluate"]
    locked = read_yaml(ROOT / "dvc.lock")["stages"]
    for name, stage in stages.items():
        assert {"pipeline", "stages"} <= set(stage["deps"])
        assert stage["cmd"] == locked[name]["cmd"] == f"sentlab stage {name}"


def test_a_stage_refuses_wrong_arguments_and_a_folder_that_is_no_workspace(tmp_path):
    assert "'train'" in call(tmp_path, "stage", "trian", ok=False).stderr
    for arguments in (("fingerprint", "one"), ("train", "one", "two")):
        assert "fingerprint takes two paths" in call(tmp_path, "stage", *arguments, ok=False).stderr
    assert "sentlab init" in call(tmp_path, "stage", "download", ok=False).stderr
    assert list(tmp_path.iterdir()) == []


def test_every_shipped_grid_has_the_keys_that_dvc_reads():
    (needed,) = read_yaml(ROOT / "dvc.yaml")["stages"]["download"]["params"][0].values()
    grids = {path.name: read_yaml(path) for path in (ROOT / "grids").glob("*.yaml")}
    assert "vectors" in needed and "lm.yaml" in grids
    assert [name for name, grid in grids.items() if not grid.keys() >= set(needed)] == []
