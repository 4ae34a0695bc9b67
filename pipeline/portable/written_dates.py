"""Read a date, with any time of day, as programs and people write one."""

import re
from datetime import UTC, datetime, timedelta

SECONDS_IN_A_DAY = 86_400
DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b")  # in either order, and then the year
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|-(\d\d))")
_TIME = re.compile(
    r"(?:(?<=\d)t)?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?:(?P<half>[ap])\.?m\b\.?)?"
    r" ?(?:z|utc|gmt|[ecmp][sd]t|[cew]es?t|[bij]st)? ?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?\b)?"
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SAYS_NOTHING = re.compile(r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|at|utc)\b|,")
_WORD_OR_NUMBER = re.compile(r"([a-z]+)|(\d+)(?:st|nd|rd|th)?")
_LONGEST, _FIRST_SHORT_YEAR = 60, 1969  # as in POSIX, 68 is 2068 and 69 is 1969


def seconds_in(cell: str, day_first: bool) -> float | None:
    """Return the seconds since 1970, or None if the cell is no date. A time is in UTC unless it has an offset."""
    if len(cell) > _LONGEST:
        return None
    written = " ".join(cell.lower().split())
    time = _TIME.search(written)
    day = _day_in(_SAYS_NOTHING.sub(" ", _TIME.sub(" ", written, count=1)).strip(), day_first)
    if not day:
        return None
    try:
        return (datetime(*day, tzinfo=UTC) + (_since_midnight(time) if time else timedelta())).timestamp()
    except (ValueError, OverflowError):
        return None


def _day_in(written: str, day_first: bool) -> tuple[int, int, int] | None:
    """Return the year, the month and the day."""
    if found := _YEAR_FIRST.fullmatch(written):
        return int(found[1]), int(found[2] or found[4]), int(found[3] or 1)
    if found := DAY_AND_MONTH.fullmatch(written):
        return _year(found[3]), int(found[1 + day_first]), int(found[2 - day_first])
    parts = _WORD_OR_NUMBER.findall(written)
    words, numbers = [word for word, _ in parts if word], [number for _, number in parts if number]
    months = [number for number, name in enumerate(_MONTHS, 1) if len(words) == 1 and name.startswith(words[0])]
    if not months or len(words[0]) < 3:
        return None
    match sorted(numbers, key=lambda number: len(number) == 4):
        case [year] if len(year) == 4:
            return int(year), months[0], 1
        case [day, year] if len(year) in (2, 4):
            return _year(year), months[0], int(day)
    return None


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else _FIRST_SHORT_YEAR + (int(digits) - _FIRST_SHORT_YEAR) % 100


def _since_midnight(time: re.Match[str]) -> timedelta:
    hour, minute, second = int(time["hour"]), int(time["minute"]), float((time["second"] or "0").replace(",", "."))
    if hour > 24 or minute > 59 or second >= 61:
        raise ValueError
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    offset = timedelta(hours=int(time["hours"] or 0), minutes=int(time["minutes"] or 0))
    return timedelta(hours=hour, minutes=minute, seconds=second) + (offset if time["sign"] == "-" else -offset)
