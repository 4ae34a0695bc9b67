"""A command that ignores no flag."""

from collections import Counter
from typing import Any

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
