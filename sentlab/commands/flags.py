"""The flags that several groups of commands share. Each group has its own in its folder's flags.py.

These files import what a command needs only when it runs, so that --help answers at once.
"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

_FOR_TWO_TEXTS = " To read two columns, join them into one, or give the second as --pair if the label is about both."


class EachFlagOnce(TyperCommand):
    """Refuse a second value for a flag that takes one, where the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = Counter(self.make_parser(ctx).parse_args(args=list(args))[2])
        for option, times in given.items():
            if times > 1 and not option.multiple:
                flag = "/".join([*option.opts, *option.secondary_opts])
                ctx.fail(f"{flag} is given {times} times; give it once.{_FOR_TWO_TEXTS if flag == '--text' else ''}")
        return super().parse_args(ctx, args)


def flag(text: str, metavar: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


def above_zero(value: float | None) -> float | None:
    if value is not None and not 0 < value < float("inf"):
        raise typer.BadParameter(f"{value:g} is not a number above 0.")
    return value


Address = Annotated[
    str | None, flag("A Ray cluster. Default: RAY_ADDRESS, params.yaml, this machine.", "ADDR", "--address")
]
Workers = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="The most trials that Ray runs at once. 0 trains in this process."),
]
Gpus = Annotated[
    float | None, typer.Option(min=0, max=1, metavar="SHARE", help="Require this share of a GPU per neural trial.")
]
MostSeeds = Annotated[int | None, typer.Option(min=2, metavar="N", help="The limit of automatic seeds. Default: 20.")]
Folder = Annotated[Path, typer.Argument(metavar="RESULTS", help="A folder that `tune` or `dvc repro` wrote.")]
OneCorpus = Annotated[str | None, flag("The corpus, if the study has several.", "NAME", "--corpus")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Changes = Annotated[list[str] | None, flag("Change a setting. Repeatable.", "[ARM.]KEY=VALUE", "--set")]


def seeds_asked(seeds: str | None, most: int | None) -> dict[str, Any]:
    from sentlab.pipeline.studies.grid import AUTO, seed_range

    if seeds not in (None, AUTO) and not (str(seeds).isdecimal() and int(str(seeds)) >= 1):
        raise typer.BadParameter(f"{seeds!r} is neither auto nor a whole number, 1 or more.", param_hint="--seeds")
    first, last = seed_range(int(seeds) if seeds and seeds != AUTO else seeds, most)
    return {"seeds": first, "most_seeds": last}


def load_workspace_plugins() -> None:
    from sentlab.pipeline.models.plugins import load_plugins
    from sentlab.pipeline.workspace import Workspace

    load_plugins(Workspace.find().plugins)
