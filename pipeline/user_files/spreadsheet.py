"""Keep text that is written into a CSV file from becoming a formula in a spreadsheet."""

import json
import re

# Some spreadsheets also take the wide forms of these signs.
_STARTS_A_FORMULA = re.compile(r"[\t\r]|\s*[-+=@－＋＝＠]")
# Signs with nothing to act on, or a number with no operator inside it. Spaces may group its digits, as in a phone's.
_CANNOT_RUN = re.compile(r"[-+=@/ ]+|[-+](\d[\d ]*([.,]\d+)*|\.\d+)([eE][-+]?\d+)?%?")


def as_plain_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet could run as a formula. A list is written as JSON.

    What could not run, such as the label + or -1, comes back as it was written.
    """
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    could_run = isinstance(value, str) and _STARTS_A_FORMULA.match(value) and not _CANNOT_RUN.fullmatch(value)
    return f"'{value}" if could_run else value


def as_guarded_cell(text: str) -> str:
    """Like `as_plain_cell`, for a file that is read back: a text that already looks guarded gets a guard too."""
    return f"'{text}" if as_plain_cell(bare := text.lstrip("'")) != bare else text


def without_guard(cell: str) -> str:
    """Undo `as_guarded_cell`."""
    return cell[1:] if cell.startswith("'") and as_guarded_cell(cell[1:]) == cell else cell
