"""The two columns that `sentlab suggest` adds to a user's rows."""

from collections.abc import Iterable, Sequence

LINE, CHOSEN = "line", "chosen"
RANDOM, PICKED = "random", "picked"
_SHARE_OF_MARKS = 0.8


def chosen_among(names: Sequence[str], rows: Iterable[Sequence[str]]) -> int | None:
    """Return the column that says how each row was chosen, if one of these plain names has such cells."""
    if CHOSEN not in names:
        return None
    place = names.index(CHOSEN)
    # Rounds that were joined each bring their header.
    cells = [cell for row in rows if (cell := row[place].strip().lower()) not in ("", CHOSEN)]
    marks = sum(cell in (RANDOM, PICKED) for cell in cells)
    # A few may be mistyped. They are refused by their line, where a column passed over would bias the score unnoticed.
    is_enough = marks == len(cells) or (PICKED in cells and marks >= _SHARE_OF_MARKS * len(cells))
    return place if marks and is_enough else None
