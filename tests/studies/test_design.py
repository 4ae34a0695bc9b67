import pytest

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.studies.arms import Overrides
from sentlab.pipeline.studies.design import design_study, remembered_design
from sentlab.pipeline.studies.grid import SHIPPED, load_grid
from sentlab.pipeline.workspace import Workspace


@pytest.fixture
def design(tmp_path):
    def build(text="", grid=None, encoding="utf-8", **overrides):
        (tmp_path / "mine.yaml").write_text(f"corpora: [sst2]\n{text}\n", encoding=encoding)
        loaded = load_grid(grid or str(tmp_path / "mine.yaml"), Workspace(tmp_path))
        return {row.arm: row for row in design_study(loaded, Overrides(**overrides)).rows}

    return build


def settings(row):
    return row.candidates[0].settings


@pytest.mark.parametrize("grid", [path.stem for path in SHIPPED.glob("*.yaml")])
def test_shipped_grids_are_valid(design, grid):
    assert design(grid=grid)


def test_tuned_values_compete_within_an_arm_and_factors_make_arms(design):
    rows = design(
        "arms: [{model: cnn, tune: {maps: [10, 20], widths: [[3], [4, 5]]}, factors: {frozen: [true, false]}}]"
    )
    assert list(rows) == ["cnn+frozen-true", "cnn+frozen-false"]
    tried = [
        (c.settings["maps"], c.settings["widths"], c.settings["frozen"]) for c in rows["cnn+frozen-true"].candidates
    ]
    assert tried == [(10, [3], True), (10, [4, 5], True), (20, [3], True), (20, [4, 5], True)]


def test_a_named_level_may_set_several_things_and_the_model(design):
    rows = design("arms: [{factors: {net: {conv: {model: cnn, maps: 5}, mean: {model: vecavg}}, unit: [sentences]}}]")
    assert {arm: row.model for arm, row in rows.items()} == {
        "conv+unit-sentences": "cnn",
        "mean+unit-sentences": "vecavg",
    }


def test_grid_wide_values_reach_every_arm_that_has_them_but_leave_presets_alone(design):
    text = "defaults: {frozen: true}\narms: [nb, vecavg, cnn-rand, cnn-non-static]"
    rows = design(text, assignments=["cnn-rand.epochs=3", "epochs=2", "vectors=corpus"])
    assert "epochs" not in settings(rows["nb"])
    assert [[settings(rows[arm])[key] for key in ("epochs", "frozen", "vectors")] for arm in list(rows)[1:]] == [
        [2, True, "corpus"],
        [3, False, "random"],
        [2, False, "corpus"],
    ]


def test_setting_a_tuned_value_ends_its_tuning(design):
    row = design(grid="sst2", arms=["rntn"], assignments=["dim=10"])["rntn"]
    assert ([candidate.settings["dim"] for candidate in row.candidates], row.tuned) == ([10], [])


def test_flags_replace_corpora_models_and_vectors(design):
    rows = design(grid="sst2", corpora=["sst1"], models=["cnn-static", "rntn"], vectors="glove-840b")
    assert [(row.corpus, settings(row)["vectors"], row.tuned) for row in rows.values()] == [
        ("sst1", "glove-840b", []),
        ("sst1", "random", []),
    ]


def test_a_published_figure_stands_only_beside_the_published_protocol(design):
    rows = design(grid="sst2")
    assert (rows["rntn"].published["accuracy"], rows["cnn-non-static"].published["accuracy"]) == (0.854, 0.872)
    assert rows["rntn-binary"].published is None
    assert design(grid="sst2", assignments=["unit=sentences"])["cnn-static"].published is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_grid_saved_on_windows(design, encoding):
    assert list(design("arms:\r\n  - nb\r\n  - {model: rntn, settings: {l2: 1e-4}}", encoding=encoding)) == [
        "nb",
        "rntn",
    ]


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        ("arms: [rnnt]", {}, "unknown model 'rnnt'; did you mean 'rntn'"),
        ("arms: [nb]\nseed: 3", {}, "unknown key 'seed'; did you mean 'seeds'"),
        ("arms: [{model: nb, setings: {}}]", {}, "arm 1: unknown key 'setings'; did you mean 'settings'"),
        ("arms: [{model: cnn, tune: {dropuot: [0.1]}}]", {}, "unknown setting 'dropuot'; did you mean 'dropout'"),
        ("arms: [{model: cnn, tune: {dropout: [0.1, 2]}}]", {}, "dropout is 2: should be less than 1"),
        ("arms: [{model: nb, tune: {alpha: 1}}]", {}, "tune.alpha is 1: should be a valid list"),
        ("arms: [{model: nb, settings: {alpha: 1}, tune: {alpha: [2]}}]", {}, "gives 'alpha' twice"),
        ("arms: [nb, nb]", {}, "2 arms are named 'nb'"),
        ("arms: [nb]\narms: [svm]", {}, "line 3 is not valid YAML: found duplicate key"),
        ("arms: [nb]\ndefaults: {alpah: 1}", {}, "did you mean 'alpha'"),
        ("", {}, "arms is missing"),
        ("arms: [nb]", {"corpora": ["sst3"]}, "unknown corpus 'sst3'"),
        ("arms: [nb]", {"arms": ["bn"]}, "unknown arm 'bn'"),
        ("arms: [nb]", {"assignments": ["alpha"]}, "KEY=VALUE"),
        ("arms: [nb]", {"assignments": ["epochs=2"]}, "unknown setting 'epochs'"),
        ("arms: [cnn-static]", {"assignments": ["frozen=false"]}, "a preset or a factor fixes 'frozen'"),
        ("arms: [cnn]", {"vectors": "word2vek"}, "did you mean 'word2vec'"),
    ],
)
def test_mistakes_are_named_before_any_work(design, text, overrides, message):
    with pytest.raises(SentlabError, match=message):
        design(text, **overrides)


def test_a_tree_model_gets_gold_trees_where_there_are_any_and_else_parses(design):
    def trees_and_unit(corpus, *assignments):
        chosen = settings(design("arms: [rntn]", corpora=[corpus], assignments=assignments)["rntn"])
        return chosen["trees"], chosen["unit"]

    assert trees_and_unit("sst2") == ("gold", "phrases")
    assert trees_and_unit("sst2", "trees=parsed") == trees_and_unit("mr") == ("parsed", "sentences")
    with pytest.raises(SentlabError, match="mr has no trees of its own"):
        trees_and_unit("mr", "trees=gold")


@pytest.mark.parametrize("name", ["demo", "sst2-search", "levers"])
def test_a_remembered_design_is_the_one_that_was_made_and_follows_the_grid_and_the_flags(name, tmp_path):
    grid = load_grid(name, Workspace(tmp_path))
    changed = grid.model_copy(update={"defaults": {"epochs": 7}})
    for of, overrides in 2 * [(grid, Overrides())] + [(changed, Overrides()), (changed, Overrides(models=["svm"]))]:
        assert remembered_design(of, overrides, tmp_path) == design_study(of, overrides)
    assert len(list(tmp_path.glob("designs/*.json"))) == 1
