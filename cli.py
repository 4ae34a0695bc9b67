"""The command line. Commands import what they need when they run, so that --help answers at once."""

import atexit
import gc
import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sentlab.commands.flags import EachFlagOnce
from sentlab.commands.program import as_a_command

app = typer.Typer(
    help="Train and compare text models, with an interval on every score.\n\nExample: sentlab demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
command = partial(app.command, cls=EachFlagOnce)


def _option(text: str, metavar: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


def _above_zero(value: float | None) -> float | None:
    if value is not None and not 0 < value < float("inf"):
        raise typer.BadParameter(f"{value:g} is not a number above 0.")
    return value


def _probability(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value:g} is not a probability; give one from 0 to 1, such as 0.8.")
    return value


Address = Annotated[
    str | None, _option("A Ray cluster. Default: RAY_ADDRESS, params.yaml, this machine.", "ADDR", "--address")
]
Workers = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="The most trials that Ray runs at once. 0 trains in this process."),
]
Gpus = Annotated[
    float | None, typer.Option(min=0, max=1, metavar="SHARE", help="Require this share of a GPU per neural trial.")
]
MostSeeds = Annotated[int | None, typer.Option(min=2, metavar="N", help="The limit of automatic seeds. Default: 20.")]


def _seed_range(seeds: str | None, most: int | None) -> dict[str, Any]:
    from sentlab.pipeline.studies.grid import AUTO, seed_range

    if seeds not in (None, AUTO) and not (str(seeds).isdecimal() and int(str(seeds)) >= 1):
        raise typer.BadParameter(f"{seeds!r} is neither auto nor a whole number, 1 or more.", param_hint="--seeds")
    first, last = seed_range(int(seeds) if seeds and seeds != AUTO else seeds, most)
    return {"seeds": first, "most_seeds": last}


@command()
def tune(
    grid: Annotated[
        str | None, _option("A grid's name or file. Default: the one in params.yaml.", "NAME|FILE", "--grid")
    ] = None,
    corpus: Annotated[list[str] | None, _option("Replace the grid's corpora. Repeatable.", "NAME")] = None,
    arm: Annotated[list[str] | None, _option("Keep only this arm. Repeatable.", "NAME")] = None,
    model: Annotated[
        list[str] | None, _option("Replace the arms by this model's defaults. Repeatable.", "NAME")
    ] = None,
    vectors: Annotated[str | None, _option("Replace the grid's default word vectors.", "SOURCE")] = None,
    seeds: Annotated[
        str | None, _option("Train each arm this many times, or until its score is precise.", "N|auto")
    ] = None,
    most_seeds: MostSeeds = None,
    set_: Annotated[list[str] | None, _option("Change a setting. Repeatable.", "[ARM.]KEY=VALUE", "--set")] = None,
    out: Annotated[Path | None, _option("The results folder. Default: a new one under studies/.", "DIR")] = None,
    workers: Workers = None,
    address: Address = None,
    gpus: Gpus = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for an autoscaler if the cluster lacks resources.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the trials and their resources; train none.")
    ] = False,
) -> None:
    """Run a study: prepare its data, train its missing trials, print its table.

    Example: sentlab tune --grid sst2 --arm binb --arm rntn --seeds 5
    """
    from sentlab.commands.studies.tune import tune
    from sentlab.pipeline.runners.request import requested
    from sentlab.pipeline.studies.arms import Overrides
    from sentlab.pipeline.workspace import Workspace

    overrides = Overrides(
        corpus or (), arm or (), model or (), vectors, assignments=set_ or (), **_seed_range(seeds, most_seeds)
    )
    tune(grid, overrides, out, requested(Workspace.find().params, address, gpus, wait, workers), dry_run)


@command()
def demo(
    out: Annotated[Path | None, _option("The results folder. Default: a new one under studies/.", "DIR")] = None,
    workers: Workers = None,
    gpus: Gpus = None,
) -> None:
    """Run the whole pipeline on a built-in synthetic corpus, with no network.

    Example: sentlab demo
    """
    from sentlab.commands.studies.demo import demo
    from sentlab.pipeline.runners.request import Request

    where: dict[str, Any] = {} if gpus is None else {"gpu_share": gpus, "require_gpu": gpus > 0}
    request = Request(use_ray="never" if workers == 0 else "always", most_workers=workers or None, **where)
    demo(out, request)


@command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a workspace, in git or not, where `dvc repro` runs the sst2 grid.

    Example: sentlab init my-study
    """
    from sentlab.commands.workspaces.init import init_workspace

    init_workspace(folder)
    print(f"Made a workspace in {folder}. Run `dvc repro` there; params.yaml names the grid.")


@command()
def models(name: Annotated[str | None, typer.Argument(help="Explain this model's settings.")] = None) -> None:
    """List what can be trained, and each model's settings.

    Example: sentlab models rntn
    """
    from sentlab.commands.studies.model_list import print_models, print_settings

    _load_plugins()
    print_settings(name) if name else print_models()


@command()
def verify(
    model: Annotated[str, typer.Argument(metavar="MODEL")],
    set_: Annotated[list[str] | None, _option("Change a setting. Repeatable.", "KEY=VALUE", "--set")] = None,
) -> None:
    """Check that a model, such as your plugin's, keeps the contract that every model must.

    Example: sentlab verify lstm --set directions=1
    """
    from sentlab.commands.studies.verify import verify

    _load_plugins()
    verify(model, set_ or ())


def _load_plugins() -> None:
    from sentlab.pipeline.models.plugins import load_plugins
    from sentlab.pipeline.workspace import Workspace

    load_plugins(Workspace.find().plugins)


Folder = Annotated[Path, typer.Argument(metavar="RESULTS", help="A folder that `tune` or `dvc repro` wrote.")]
OneCorpus = Annotated[str | None, _option("The corpus, if the study has several.", "NAME", "--corpus")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@command()
def compare(
    results: Folder,
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    against: Annotated[Path | None, _option("Take B from this other study.", "RESULTS")] = None,
    corpus: OneCorpus = None,
    metric: Annotated[str | None, _option("Any that summary.json has. Default: the study's.", "NAME")] = None,
    margin: Annotated[
        float | None,
        typer.Option(metavar="POINTS", callback=_above_zero, help="Also test whether the gap is under this."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether arm A is better than arm B, and list every way in which they differ.

    Example: sentlab compare results/sst2 cnn-static cnn-rand
    """
    from sentlab.api.comparing import compare
    from sentlab.commands.studies.results import print_comparison

    print_comparison(compare(results, a, b, against, corpus, metric, margin=margin), as_json)


@command()
def report(results: Folder) -> None:
    """Write report.html and the main table as Markdown, CSV and LaTeX, from a results folder alone.

    Example: sentlab report results/sst2
    """
    from sentlab.commands.studies.results import report

    report(results)


@command()
def predictions(
    results: Folder,
    arm: Annotated[str, typer.Argument(metavar="ARM")],
    corpus: OneCorpus = None,
    errors: Annotated[bool, typer.Option("--errors", help="Print only the wrong answers.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print an arm's answer to each test row on each seed, as CSV or JSON Lines.

    Example: sentlab predictions results/sst2 rntn --errors > errors.csv
    """
    from sentlab.commands.studies.results import print_predictions

    print_predictions(results, arm, corpus, errors, as_json)


@command("test-rows")
def list_test_rows(results: Folder, corpus: OneCorpus = None, as_json: AsJson = False) -> None:
    """Print a study's test sentences as CSV, for another system to answer.

    Example: sentlab test-rows results/sst2 > test.csv
    """
    from sentlab.commands.studies.results import print_test_rows

    print_test_rows(results, corpus, as_json)


@command("import")
def import_predictions(
    results: Folder,
    file: Annotated[Path, typer.Argument(help="A table with `row`, `prediction` and perhaps `seed`.")],
    name: Annotated[str, _option("The new arm's name.", "NAME", "--name")],
    corpus: OneCorpus = None,
    fixed: Annotated[bool, typer.Option("--fixed", help="The system has no randomness, so one seed is all.")] = False,
) -> None:
    """Add another system's test predictions to a study, as an arm.

    Example: sentlab import results/sst2 answers.csv --name my-system
    """
    from sentlab.commands.studies.results import import_predictions

    import_predictions(results, file, name, corpus, fixed)


Data = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV, JSON Lines, Parquet, xlsx, CoNLL, fastText lines or bracketed trees; "
        "or a folder of such files named train, dev and test.",
    ),
]
Text = Annotated[str | None, _option("The column of sentences, by name or number.", "COL", "--text")]
Label = Annotated[str | None, _option("The column of labels.", "COL", "--label")]
Pair = Annotated[str | None, _option("The column of second texts, if a label is about two.", "COL", "--pair")]
Task = Annotated[
    Literal["label", "multi-label", "tags", "lm", "seq2seq"] | None,
    typer.Option(
        help="One label for a text, any number of them, a tag for each word, a language model, or a text for a text. "
        "Default: by the file."
    ),
]
Target = Annotated[
    str | None, _option("What to write for each text: a column, or a file of parallel lines.", "COL|FILE", "--target")
]
Group = Annotated[
    str | None,
    _option(
        "Keep rows that share this column's value in one fold. Default: an author or the like.", "COL|none", "--group"
    ),
]
Time = Annotated[
    str | None, _option("Also test on the latest rows by this column. Default: one of dates.", "COL|none", "--time")
]
Encoding = Annotated[str | None, _option("A text file's encoding. Default: by its bytes.", "NAME", "--encoding")]
KeepNa = Annotated[bool, typer.Option("--keep-na", help="Read labels such as NA and null as classes, not as missing.")]
Tree = Annotated[str | None, _option("A column of another parser's bracketed trees.", "COL", "--tree")]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether a table's first row names its columns. Default: by its cells."),
]
Dev = Annotated[Path | None, _option("Rows to choose on. Default: a tenth of the training rows.", "FILE", "--dev")]
Test = Annotated[Path | None, _option("Rows to test on. Default: cross-validation.", "FILE", "--test")]
Folds = Annotated[
    int | None, typer.Option("--folds", min=2, max=20, metavar="N", help="Folds of cross-validation. Default: 5.")
]
Metric = Literal[
    "accuracy", "macro_f1", "micro_f1", "span_f1", "token_accuracy", "perplexity", "bleu", "chrf", "exact_match"
]
Tokenised = Annotated[bool, typer.Option("--tokenised", help="Split the text at spaces, and change nothing else.")]
Merge = Annotated[
    bool, typer.Option("--merge-labels/--no-merge-labels", help="Merge labels that differ only in case or spaces.")
]
Saved = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that `fit` or `export` wrote.")]
Trust = Annotated[bool, typer.Option("--trust-plugin", help="Run the code that a plugin's saved model holds.")]
MinConfidence = Annotated[
    float | None, typer.Option(metavar="P", callback=_probability, help="Decline an answer whose probability is lower.")
]
Top = Annotated[
    int | None, typer.Option(min=1, metavar="K", help="Give K labels: the answer, then the likeliest others.")
]


@command()
def check(
    file: Data,
    text: Text = None,
    label: Label = None,
    pair: Pair = None,
    target: Target = None,
    task: Task = None,
    group: Group = None,
    time: Time = None,
    tree: Tree = None,
    header: Header = None,
    encoding: Encoding = None,
    dev: Dev = None,
    test: Test = None,
    folds: Folds = None,
    tokenised: Tokenised = False,
    merge_labels: Merge = True,
    keep_na: KeepNa = False,
    as_json: AsJson = False,
) -> None:
    """Show what is read from your file, and what to do about each problem in it.

    Example: sentlab check reviews.csv --label stars
    """
    from sentlab.api.checking import check_files
    from sentlab.pipeline.user_files.files import OwnFiles

    columns: dict[str, Any] = {"text": text, "label": label, "group": group, "tree": tree, "header": header}
    columns |= {"pair": pair, "target": target, "task": task, "time": time, "encoding": encoding, "keep_na": keep_na}
    found = check_files(
        OwnFiles(
            path=file, dev=dev, test=test, folds=folds or 5, tokenised=tokenised, merge_labels=merge_labels, **columns
        )
    )
    print(json.dumps(found.as_json()) if as_json else found)


@command()
def fit(
    file: Data,
    out: Annotated[Path, _option("For the report, and the winner in DIR/model.", "DIR", "--out")],
    text: Text = None,
    label: Label = None,
    pair: Pair = None,
    target: Target = None,
    task: Task = None,
    group: Group = None,
    time: Time = None,
    tree: Tree = None,
    header: Header = None,
    encoding: Encoding = None,
    dev: Dev = None,
    test: Test = None,
    folds: Folds = None,
    tokenised: Tokenised = False,
    merge_labels: Merge = True,
    keep_na: KeepNa = False,
    model: Annotated[list[str] | None, _option("Replace the short list of models. Repeatable.", "NAME")] = None,
    vectors: Annotated[str | None, _option("Word vectors. Default: any that are downloaded.", "SOURCE")] = None,
    encoder: Annotated[
        str | None, _option("A sentence encoder. Default: a small one for the file's language.", "NAME|FOLDER|none")
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="N", callback=_above_zero, help="Time to spend. With enough, fit tries fine-tuning."),
    ] = None,
    seeds: Annotated[
        str | None,
        _option("Repeat it all this many times, or until the scores are precise. Default: 2 to 5.", "N|auto"),
    ] = None,
    most_seeds: MostSeeds = None,
    metric: Annotated[
        Metric | None, typer.Option(help="Default: the task's usual one, or macro_f1 if classes are imbalanced.")
    ] = None,
    class_weights: Annotated[
        bool | None, typer.Option(help="Make every class count alike. Default: dev decides, if they are imbalanced.")
    ] = None,
    set_: Annotated[list[str] | None, _option("Change a setting. Repeatable.", "[ARM.]KEY=VALUE", "--set")] = None,
    workers: Workers = None,
    address: Address = None,
    gpus: Gpus = None,
    as_json: AsJson = False,
) -> None:
    """Compare a short list of models on your file, write the report, and save the winner.

    Example: sentlab fit reviews.csv --out reviews
    """
    from sentlab.api.fitting import Choices
    from sentlab.commands.saved_models.fit import fit
    from sentlab.pipeline.runners.request import requested
    from sentlab.pipeline.studies.arms import Overrides
    from sentlab.pipeline.user_files.files import OwnFiles
    from sentlab.pipeline.workspace import Workspace

    columns: dict[str, Any] = {"text": text, "label": label, "group": group, "tree": tree, "header": header}
    columns |= {"pair": pair, "target": target, "task": task, "time": time, "encoding": encoding, "keep_na": keep_na}
    files = OwnFiles(
        path=file, dev=dev, test=test, folds=folds or 5, tokenised=tokenised, merge_labels=merge_labels, **columns
    )
    overrides = Overrides(models=model or (), vectors=vectors, assignments=set_ or (), **_seed_range(seeds, most_seeds))
    request = requested(Workspace.find().params, address, gpus, workers=workers, default="if it pays")
    fit(
        files,
        out,
        Choices(overrides, metric, class_weights, encoder, minutes, keep_folds=bool(folds)),
        request,
        as_json,
    )


@command()
def export(
    results: Folder,
    arm: Annotated[str, typer.Argument(metavar="ARM")],
    out: Annotated[Path, _option("The folder for the model.", "DIR", "--out")],
    corpus: OneCorpus = None,
    all_data: Annotated[bool, typer.Option("--all-data", help="Train it anew, on all but a test split.")] = False,
) -> None:
    """Save an arm of a study as a model that stands alone.

    Example: sentlab export results/sst2 rntn --out my-rntn
    """
    from sentlab.api.exporting import export
    from sentlab.pipeline.studies.stored.results import Results

    export(Results(results), arm, corpus, out, all_data)


@command()
def predict(
    model: Saved,
    file: Annotated[
        Path,
        typer.Argument(metavar="[FILE|-]", help="A table, or a sentence a line. Default: stdin.", show_default=False),
    ] = Path("-"),
    text: Text = None,
    pair: Pair = None,
    tree: Tree = None,
    header: Header = None,
    encoding: Encoding = None,
    min_confidence: MinConfidence = None,
    top: Top = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the tree or the phrases behind each answer.")
    ] = False,
    as_json: AsJson = False,
    trust_plugin: Trust = False,
) -> None:
    """Label, tag, translate or score new text with a saved model, as CSV or JSON Lines.

    Example: echo "not very good" | sentlab predict reviews/model --explain
    """
    from sentlab.commands.saved_models.predict import predict
    from sentlab.pipeline.saved_models.classifier import load
    from sentlab.pipeline.user_files.columns import ReadOptions

    wanted = ReadOptions(text, tree=tree, labelled=False, header=header, pair=pair, encoding=encoding)
    classifier = load(model, trust_plugin)
    narrowing = classifier.narrowing(min_confidence, top)
    predict(classifier, None if file == Path("-") else file, wanted, narrowing, as_json, explain)


@command()
def generate(
    model: Saved,
    prompt: Annotated[
        str, typer.Argument(metavar="[PROMPT]", help="The start of a sentence.", show_default=False)
    ] = "",
    tokens: Annotated[int, typer.Option(metavar="N", help="The most words to add.")] = 50,
    temperature: Annotated[
        float, typer.Option(metavar="T", help="Under 1 favours likely words; 0 always takes the likeliest.")
    ] = 1.0,
    seed: Annotated[int | None, _option("The same one gives the same text. Default: a new one each time.", "N")] = None,
    as_json: AsJson = False,
    trust_plugin: Trust = False,
) -> None:
    """Continue a sentence with a saved language model.

    Example: sentlab generate stories/model "Once upon a" --seed 1
    """
    from sentlab.commands.saved_models.predict import print_generation
    from sentlab.pipeline.saved_models.classifier import load

    print_generation(
        load(model, trust_plugin).generation(prompt, tokens=tokens, temperature=temperature, seed=seed), as_json
    )


@command()
def score(
    model: Saved,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    against: Annotated[Path | None, _option("Say whether MODEL is better than this one.", "OTHER_MODEL")] = None,
    metric: Annotated[
        Metric | None, typer.Option(help="What --against compares. Default: the one that chose MODEL.")
    ] = None,
    text: Text = None,
    pair: Pair = None,
    label: Label = None,
    target: Target = None,
    group: Annotated[
        str | None, _option("Rows that share this column's value are sampled together.", "COL|none", "--group")
    ] = None,
    tree: Tree = None,
    header: Header = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
    trust_plugin: Trust = False,
) -> None:
    """Score a saved model on a labelled file, alone or against another model.

    Example: sentlab score reviews/model new-reviews.csv
    """
    from sentlab.commands.saved_models.score import score, score_against
    from sentlab.pipeline.saved_models.classifier import load
    from sentlab.pipeline.user_files.columns import ReadOptions
    from sentlab.pipeline.user_files.files import target_as_file

    if metric and not against:
        raise typer.BadParameter("--metric says how to compare two models, so give --against too.")
    first, lines = (str(model), load(model, trust_plugin)), target_as_file(file, text, target)
    columns: dict[str, Any] = {"tree": tree, "pair": pair, "target": None if lines else target, "target_file": lines}
    wanted = ReadOptions(text, label, group, header=header, encoding=encoding, **columns)
    if against:
        score_against([first, (str(against), load(against, trust_plugin))], file, wanted, metric, as_json)
    else:
        score(first, file, wanted, as_json)


@command()
def serve(
    model: Saved,
    host: Annotated[str, typer.Option(help="Any but a loopback address opens it to your network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None, _option("Also answer to this name, such as a proxy's. Repeatable.", "NAME", "--allow-host")
    ] = None,
    token: Annotated[
        str | None, _option("Require this of every request. Default: SENTLAB_TOKEN.", "TEXT", "--token")
    ] = None,
    min_confidence: MinConfidence = None,
    top: Top = None,
    trust_plugin: Trust = False,
) -> None:
    """Serve a saved model: a page that explains its answers, and POST /predict.

    Example: sentlab serve reviews/model
    """
    from sentlab.pipeline.portable.server.listening import serve
    from sentlab.pipeline.saved_models.classifier import load

    classifier = load(model, trust_plugin)
    serve(classifier, host, port, classifier.narrowing(min_confidence, top), allow_host or (), token)


@command()
def bundle(
    model: Saved,
    out: Annotated[Path, _option("The folder for the bundle.", "DIR", "--out")],
    check: Annotated[
        Path | None,
        _option("Labelled rows to try 8-bit weights on. Default: those that `fit` held out.", "FILE", "--check"),
    ] = None,
    eight_bit: Annotated[
        bool, typer.Option("--8-bit/--float", help="Whether an encoder may have 8-bit weights, if they pass the check.")
    ] = True,
) -> None:
    """Write a folder that predicts and serves without sentlab or torch.

    Example: sentlab bundle reviews/model --out reviews-bundle
    """
    from sentlab.api.bundling import bundle
    from sentlab.commands.saved_models.bundle import print_bundle

    print_bundle(bundle(model, out, check=check, eight_bit=eight_bit))


@command()
def status() -> None:
    """Show running and past studies, their trials done, failed and left, and the store's size.

    Example: sentlab status
    """
    from sentlab.commands.workspaces.status import print_status
    from sentlab.pipeline.workspace import Workspace

    print_status(Workspace.find())


@command()
def prune(
    folder: Annotated[Path, typer.Argument(help="A workspace, a results folder or a saved model.")] = Path(),
    yes: Annotated[bool, typer.Option("--yes", help="Delete them; without this, only count.")] = False,
) -> None:
    """Delete earlier copies, caches, and the stored trials and data that no results folder uses.

    Example: sentlab prune --yes
    """
    from sentlab.commands.workspaces.prune import prune

    prune(folder, yes)


@command()
def log(
    results: Annotated[Path | None, typer.Argument(help="A results folder, such as one you pulled.")] = None,
) -> None:
    """Rebuild a results folder's MLflow runs, and fill in any that MLflow missed while it was down.

    Example: sentlab log results/sst2
    """
    from sentlab.commands.studies.tracking import log
    from sentlab.pipeline.studies.stored.results import Results
    from sentlab.pipeline.workspace import Workspace

    log(Workspace.find(), Results(results) if results else None)


@command()
def ui(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port, on 127.0.0.1. By default, the first free from 5000.")
    ] = None,
) -> None:
    """Serve the MLflow UI on this workspace's runs.

    Example: sentlab ui --port 5001
    """
    from sentlab.commands.studies.tracking import serve_ui
    from sentlab.pipeline.workspace import Workspace

    serve_ui(Workspace.find(), port)


def main() -> None:
    # Importing torch and MLflow makes millions of objects, and by default the collector walks them again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with as_a_command():
        app()


if __name__ == "__main__":
    main()
