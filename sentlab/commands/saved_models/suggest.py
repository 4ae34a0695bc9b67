"""`sentlab suggest`: its flags, and what it prints."""

from pathlib import Path
from typing import Annotated

import typer

from sentlab.commands.flags import flag
from sentlab.commands.saved_models.file_flags import Encoding, Header, KeepNa, Pair, Texts
from sentlab.commands.saved_models.flags import Trust


def suggest(
    data: Annotated[Path, typer.Argument(metavar="FILE", help="A table, or a text a line. Some rows may have labels.")],
    rows: Annotated[int, typer.Option(min=1, max=2000, metavar="N", help="How many rows to suggest.")],
    out: Annotated[Path, flag("A new .csv, .tsv, .xlsx, .jsonl or .json file.", "FILE", "--out")],
    model: Annotated[Path | None, flag("Favour rows that this saved model is unsure of.", "MODEL", "--model")] = None,
    labelled: Annotated[
        list[Path] | None,
        flag(
            "Earlier rounds. Their rows are copied below the new ones. Repeatable.", "FILE", "--labelled", "--labeled"
        ),
    ] = None,
    random_share: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="SHARE", help="To draw at random, for a fair score. Default: a quarter."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another gives other rows.")] = 0,
    encoder: Annotated[
        str | None, flag("A sentence encoder. Default: a small one for the file's language.", "NAME|FOLDER|none")
    ] = None,
    text: Texts = None,
    pair: Pair = None,
    label: Annotated[str | None, flag("The column of labels, which may be a new one.", "COL", "--label")] = None,
    header: Header = None,
    encoding: Encoding = None,
    keep_na: KeepNa = False,
    trust_plugin: Trust = False,
) -> None:
    """Choose the rows that are worth labelling next, and write them with an empty column for the label.

    Example: sentlab suggest tickets.csv --rows 50 --out round-1.csv
    """
    keywords = dict(locals())
    from sentlab.api.suggesting import round_of
    from sentlab.pipeline.messages import counted
    from sentlab.pipeline.suggesting.telling import fit_command, what_was_chosen

    found = round_of(keywords)
    columns = ", ".join(repr(found.sheet.names[place]) for place in found.sheet.labels)
    print(*what_was_chosen(found), sep="\n")
    print(f"\nFill in {columns} for the {counted(len(found.new), 'new row')} of {out}, from the top down.")
    print("Skip no row for being hard, leave 'chosen' as it is, and delete any new rows that you do not reach. Next:")
    print(f"  {fit_command(found, out)}")
