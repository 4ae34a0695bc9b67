"""The flags and help of the commands that make and use saved models."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from sentlab.commands.flags import (
    Address,
    AsJson,
    Changes,
    Folder,
    Gpus,
    MostSeeds,
    OneCorpus,
    Workers,
    above_zero,
    flag,
    seeds_asked,
)
from sentlab.commands.saved_models.file_flags import (
    Data,
    Encoding,
    FileFlags,
    Header,
    Label,
    MaybeData,
    Pair,
    Target,
    Text,
    Tree,
    with_file_flags,
)


def _probability(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter(f"{value:g} is not a probability; give one from 0 to 1, such as 0.8.")
    return value


Saved = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder that `fit` or `export` wrote.")]
Trust = Annotated[bool, typer.Option("--trust-plugin", help="Run the code that a plugin's saved model holds.")]
MinConfidence = Annotated[
    float | None,
    typer.Option(
        metavar="P",
        callback=_probability,
        help="Decline an answer whose probability is lower. Default: the model's own, if any.",
    ),
]
Top = Annotated[
    int | None, typer.Option(min=1, metavar="K", help="Give K labels: the answer, then the likeliest others.")
]


@with_file_flags
def check(file: Data, reading: FileFlags, as_json: AsJson = False) -> None:
    """Show what is read from your file, and what to do about each problem in it.

    Example: sentlab check reviews.csv --label stars
    """
    from sentlab.api.checking import check_files

    found = check_files(reading.files_at(file))
    print(json.dumps(found.as_json()) if as_json else found)


@with_file_flags
def fit(
    out: Annotated[Path, flag("For the report, and the winner in DIR/model.", "DIR", "--out")],
    reading: FileFlags,
    file: MaybeData = None,
    model: Annotated[list[str] | None, flag("Replace the short list of models. Repeatable.", "NAME")] = None,
    like: Annotated[
        Path | None, flag("Use this saved model's columns, models and settings again, with no search.", "MODEL")
    ] = None,
    vectors: Annotated[str | None, flag("Word vectors. Default: any that are downloaded.", "SOURCE")] = None,
    encoder: Annotated[
        str | None, flag("A sentence encoder. Default: a small one for the file's language.", "NAME|FOLDER|none")
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="N", callback=above_zero, help="Time to spend. With enough, fit tries fine-tuning."),
    ] = None,
    seeds: Annotated[
        str | None,
        flag("Repeat it all this many times, or until the scores are precise. Default: 1 to 5.", "N|auto"),
    ] = None,
    most_seeds: MostSeeds = None,
    metric: Annotated[
        str | None, flag("Default: the task's usual one, or macro_f1 if classes are imbalanced.", "NAME")
    ] = None,
    class_weights: Annotated[
        bool | None, typer.Option(help="Make every class count alike. Default: offsets do instead, or dev decides.")
    ] = None,
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="Decline enough texts for this share of the answers to be right.")
    ] = None,
    set_: Changes = None,
    workers: Workers = None,
    address: Address = None,
    gpus: Gpus = None,
    as_json: AsJson = False,
) -> None:
    """Compare a short list of models on your file, write the report, and save the winner.

    With --classes it needs no labels, and no FILE.

    Example: sentlab fit reviews.csv --out reviews
    """
    from sentlab.api.fitting import Choices
    from sentlab.commands.saved_models.fit import fit
    from sentlab.pipeline.runners.request import requested
    from sentlab.pipeline.studies.arms import Overrides
    from sentlab.pipeline.workspace import Workspace

    overrides = Overrides(models=model or (), vectors=vectors, assignments=set_ or (), **seeds_asked(seeds, most_seeds))
    request = requested(Workspace.find().params, address, gpus, workers=workers, default="if it pays")
    choices = Choices(overrides, metric, class_weights, encoder, minutes, bool(reading.folds), precision)
    fit(file, reading, out, choices, like, request, as_json)


def export(
    results: Folder,
    arm: Annotated[str, typer.Argument(metavar="ARM")],
    out: Annotated[Path, flag("The folder for the model.", "DIR", "--out")],
    corpus: OneCorpus = None,
    all_data: Annotated[bool, typer.Option("--all-data", help="Train it anew, on all but a test split.")] = False,
) -> None:
    """Save an arm of a study as a model that stands alone.

    Example: sentlab export results/sst2 rntn --out my-rntn
    """
    from sentlab.api.exporting import export
    from sentlab.pipeline.studies.stored.results import Results

    export(Results(results), arm, corpus, out, all_data)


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


def generate(
    model: Saved,
    prompt: Annotated[
        str, typer.Argument(metavar="[PROMPT]", help="The start of a sentence.", show_default=False)
    ] = "",
    tokens: Annotated[int, typer.Option(metavar="N", help="The most words to add.")] = 50,
    temperature: Annotated[
        float, typer.Option(metavar="T", help="Under 1 favours likely words; 0 always takes the likeliest.")
    ] = 1.0,
    seed: Annotated[int | None, flag("The same one gives the same text. Default: a new one each time.", "N")] = None,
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


def score(
    model: Saved,
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    against: Annotated[Path | None, flag("Say whether MODEL is better than this one.", "OTHER_MODEL")] = None,
    metric: Annotated[str | None, flag("What --against compares. Default: the one that chose MODEL.", "NAME")] = None,
    text: Text = None,
    pair: Pair = None,
    label: Label = None,
    target: Target = None,
    group: Annotated[
        str | None, flag("Rows that share this column's value are sampled together.", "COL|none", "--group")
    ] = None,
    tree: Tree = None,
    header: Header = None,
    encoding: Encoding = None,
    other: Annotated[
        str | None, flag("The label of rows that should be declined. Default: the model's own.", "LABEL", "--other")
    ] = None,
    min_confidence: MinConfidence = None,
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
    wanted = ReadOptions(text, label, group, header=header, encoding=encoding, other=other, **columns)
    if against:
        score_against(
            [first, (str(against), load(against, trust_plugin))], file, wanted, metric, min_confidence, as_json
        )
    else:
        score(first, file, wanted, min_confidence, as_json)


def serve(
    model: Saved,
    host: Annotated[str, typer.Option(help="Any but a loopback address opens it to your network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None, flag("Also answer to this name, such as a proxy's. Repeatable.", "NAME", "--allow-host")
    ] = None,
    token: Annotated[
        str | None, flag("Require this of every request. Default: SENTLAB_TOKEN.", "TEXT", "--token")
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


def bundle(
    model: Saved,
    out: Annotated[Path, flag("The folder for the bundle.", "DIR", "--out")],
    check: Annotated[
        Path | None,
        flag("Labelled rows to try 8-bit weights on. Default: those that `fit` held out.", "FILE", "--check"),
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
