import re

import pytest

from sentlab.pipeline.checking import read_yaml
from sentlab.pipeline.identity.code_hash import module_file, modules_under
from tests.programs import ROOT

_PLUMBING = (
    "checking",
    "workspace",
    "old_names",
    "interruptions",
    "seals",
    "user_folders.privacy",
)  # these change no result


def test_the_workspace_template_is_this_pipeline_without_its_code():
    text = (ROOT / "dvc.yaml").read_text()
    without_code = re.sub(r"(?m)(^ +#.*\n)? +- (stages|pipeline)/.*\n", "", text).replace("stages/template/", "")
    assert re.sub(r" +deps:\n(?! +-)", "", without_code) == (ROOT / "stages/template/dvc.yaml").read_text()


@pytest.mark.parametrize(
    ("stage", "modules"),
    [
        ("parse", ["corpora.published.catalog"]),
        ("embed", ["vectors.embed"]),
        (
            "train",
            [
                "parsing.learning",
                "training.trial",
                "models.recursive.rntn",
                "models.convolutional.textcnn",
                "studies.plan",
            ],
        ),
    ],
)
def test_each_stage_or_one_before_it_depends_on_the_code_it_runs(stage, modules):
    stages = read_yaml(ROOT / "dvc.yaml")["stages"]
    order = ["parse", "embed", "trees", "train"]
    covered = [ROOT / dependency for name in order[: order.index(stage) + 1] for dependency in stages[name]["deps"]]
    plumbing = {f"sentlab.pipeline.{name}" for name in _PLUMBING}
    for module in modules_under(*(f"sentlab.pipeline.{module}" for module in modules)) - plumbing:
        file = module_file(module)
        assert any(file.resolve().is_relative_to(dependency) for dependency in covered), file


def test_every_shipped_grid_has_the_keys_that_dvc_reads():
    (needed,) = read_yaml(ROOT / "dvc.yaml")["stages"]["download"]["params"][0].values()
    grids = {path.name: read_yaml(path) for path in (ROOT / "grids").glob("*.yaml")}
    assert "vectors" in needed and "lm.yaml" in grids
    assert [name for name, grid in grids.items() if not grid.keys() >= set(needed)] == []
