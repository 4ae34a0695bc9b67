"""Turn one arm of a study into a model that stands alone."""

from dataclasses import replace
from pathlib import Path

from sentlab.api.calls import Plugins, plugin_paths
from sentlab.pipeline.analysis.arms import OwnArm, find_arm
from sentlab.pipeline.fitting.folder import add_its_corpus, home_of
from sentlab.pipeline.fitting.saving import classifier_of, log_saved, write_and_load
from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.models.plugins import load_plugins
from sentlab.pipeline.saved_models.classifier import Classifier
from sentlab.pipeline.saved_models.folder import SAVED_MODEL
from sentlab.pipeline.studies.grid import add_corpora
from sentlab.pipeline.studies.preparing.datasets import Datasets
from sentlab.pipeline.studies.stored.results import Results
from sentlab.pipeline.user_folders.writing import check_folder, rewriting
from sentlab.pipeline.workspace import Workspace


def export(
    results: Results,
    name: str,
    corpus: str | None,
    out: Path,
    all_data: bool = False,
    workspace: Workspace | None = None,
    plugins: Plugins = None,
) -> Classifier:
    """Save an arm in the folder `out`, and return the model as that folder gives it back."""
    check_folder(out, SAVED_MODEL)
    workspace = workspace or home_of(results)
    load_plugins(plugin_paths(workspace, plugins))
    add_corpora(workspace)
    add_its_corpus(results)
    arm = find_arm(results, results.corpus_named(corpus), name)
    if not isinstance(arm, OwnArm):
        raise SentlabError(f"{name} is another system's predictions, so there is no model to save")
    trained = classifier_of(arm, Datasets(workspace), all_data)
    with rewriting(out, SAVED_MODEL, keep_earlier=True) as draft:
        saved = write_and_load(trained, draft.folder)
    log_saved(trained, out)
    return replace(saved, folder=out.absolute())
