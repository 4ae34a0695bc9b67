"""Match a list of classes to the labels of a user's rows."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from ...messages import SentlabError, nearest, option
from ..accounting import Problem, some
from ..labels import MOST_CLASSES, canonical, loosely
from .class_files import ClassList, Listed


@dataclass(frozen=True)
class NamedClasses:
    listed: ClassList
    descriptions: dict[str, str]  # of each listed class, spelt as the rows have it; "" for none
    without_rows: list[str]
    not_listed: list[str]  # the labels that the list lacks
    is_by_number: bool = False  # whether the labels are numbers, which the names describe

    def problems(self) -> Iterator[Problem]:
        title = self.listed.title
        if self.listed.unread:
            what = f"{title}: these give no class: {some(list(self.listed.unread))}."
            yield Problem("unread classes", 0, what, "If one should, head the columns name and description.")
        if self.is_by_number:
            meanings = some([f"{number} is {name!r}" for number, name in self.descriptions.items()], 3)
            what = f"The labels are numbers, and each name in {title} describes one: {meanings}."
            yield Problem("numbered classes", 0, what, "If that is wrong, give a table of labels and descriptions.")
        if self.not_listed:
            near = {label: nearest(label, self.without_rows) for label in self.not_listed}
            labels = some([f"{label!r} (is it {name!r}?)" if name else repr(label) for label, name in near.items()])
            what = f"{title} lacks these labels, which stay classes: {labels}."
            yield Problem("unlisted labels", 0, what, "Add them to it, or correct their spelling.")
        if self.without_rows and len(self.without_rows) < len(self.descriptions) + len(self.not_listed):
            what = f"These classes have only a name, and no labelled row: {some(list(map(repr, self.without_rows)))}."
            yield Problem("named classes", 0, what, "The score does not show how well they are found.")


def named_classes(listed: ClassList, labels: Collection[str], merge: bool, other: str | None = None) -> NamedClasses:
    """Return the listed classes as `labels` spell them. The label `other`, for "none of these", need not be listed."""
    spelt = loosely if merge else canonical
    _refuse_repeats(listed, spelt)
    known = {spelt(label): label for label in sorted(labels)}
    needed = {key for key, label in known.items() if other is None or loosely(label) != loosely(other)}
    entries, is_by_number = listed.entries, False
    if needed and needed.isdisjoint(spelt(entry.name) for entry in entries) and all(map(str.isdecimal, needed)):
        entries, is_by_number = _by_number(listed, needed), True
    descriptions = {known.get(spelt(entry.name), entry.name): entry.description for entry in entries}
    not_listed = [label for key, label in known.items() if key in needed and label not in descriptions]
    # The list may describe a few of many classes, and a few rows may have few of those that it names.
    if 2 * (len(needed) - len(not_listed)) < min(len(needed), len(entries)):
        raise _of_other_things(listed, not_listed)
    if len({*descriptions, *labels}) > MOST_CLASSES:
        raise SentlabError(f"{listed.title} makes over {MOST_CLASSES:,} classes, which is the limit; name fewer")
    if not labels and len(entries) < 2:
        raise SentlabError(
            f"{listed.title} names only one class, {entries[0].name!r}; add another, on a line of its own"
        )
    without_rows = [name for name in descriptions if name not in labels]
    return NamedClasses(listed, descriptions, without_rows, not_listed, is_by_number)


def _refuse_repeats(listed: ClassList, spelt: Callable[[str], str]) -> None:
    for part, key in {"name": spelt, "description": loosely, "number": canonical}.items():
        first = dict[str, Listed]()
        for entry in listed.entries:
            if (cell := getattr(entry, part)) and (earlier := first.setdefault(key(cell), entry)) is not entry:
                cure = (
                    "keep one, or rename it" if part == "name" else "give each its own, so that they can be told apart"
                )
                raise SentlabError(
                    f"{listed.title} has two classes with the {part} {cell[:60]!r}, "
                    f"on {earlier.place} and {entry.place}; {cure}"
                )


def _by_number(listed: ClassList, labels: set[str]) -> list[Listed]:
    """Return each number as a class, which its name describes."""
    entries = listed.entries
    if listed.is_plain:
        # A few rows may lack some numbers, but only a 0 shows where the counting starts.
        if "0" not in labels or max(map(int, labels)) >= len(entries):
            lowest, highest = min(labels, key=int), max(labels, key=int)
            raise SentlabError(
                f"the labels are numbers from {lowest} to {highest}, but the names in {listed.title} would be numbered "
                f"from 0 to {len(entries) - 1}; give {option('classes')} a table of each label and its description"
            )
        entries = [entry._replace(number=str(number)) for number, entry in enumerate(entries)]
    if not entries[0].number:
        raise _of_other_things(listed, sorted(labels))
    return [
        Listed(of.place, canonical(of.number), ": ".join(filter(None, (of.name, of.description)))) for of in entries
    ]


def _of_other_things(listed: ClassList, labels: list[str]) -> SentlabError:
    names = [entry.name for entry in listed.entries]
    ours, theirs = (", ".join(repr(name[:40]) for name in some[:3]) for some in (labels, names))
    return SentlabError(
        f"{listed.title} seems to list other things than the labels: it lacks {ours}, and has names such as {theirs}; "
        f"spell them as the rows do, or give {option('classes')} a table of each label and its description"
    )
