"""What `check` says of rows that belong together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from sentlab.pipeline.corpora.own.accounting import Problem, some
from sentlab.pipeline.corpora.own.reading import OwnCorpus
from sentlab.pipeline.forms.base import LABEL, SEQ2SEQ, TAGS
from sentlab.pipeline.plurals import counted


def repeats(own: OwnCorpus) -> Iterator[Problem]:
    splits = [split for split, file in own.files.items() for _ in file.rows]
    labels, keys = own.corpus.sentences["label"].to_pylist(), own.corpus.keys().to_pylist()
    text = "pair of texts" if own.corpus.info.paired else "text"
    answers = {TAGS: "tags", SEQ2SEQ: "targets"}.get(own.corpus.info.form, "labels")

    def place(row: int) -> str:
        return f"{splits[row]} {own.rows[row].place}" if len(own.files) > 1 else own.rows[row].place

    def places(rows: Sequence[int]) -> str:
        named = [place(row) for row in rows[:3]]
        if len(rows) > 3:
            named.append("...")
        return " = ".join(named)

    def problem(kind: str, sets: list[list[int]], count: int, what: str, cure: str) -> Iterator[Problem]:
        if sets:
            yield Problem(kind, count, f"{counted(count, 'row')} {what}: {some(list(map(places, sets)), 3)}.", cure)

    same = _sets(keys)
    cure = "Copies are kept in one fold, so they cannot leak; delete any that are accidents."
    if any(len({splits[row] for row in rows}) > 1 for rows in same):
        cure = "Copies within one file do no harm; those in two files are listed below."
    yield from problem("duplicates", same, sum(len(rows) - 1 for rows in same), f"with an earlier row's {text}", cure)
    mixed = [rows for rows in same if any(labels[row] != labels[rows[0]] for row in rows)]
    cure = "No model can get them all right; decide on one " + (
        "label." if own.corpus.info.form == LABEL else "answer."
    )
    if own.corpus.info.form == SEQ2SEQ:
        cure = "A model learns from them all, but each is scored alone, so no output can match them all."
    yield from problem("conflicts", mixed, sum(map(len, mixed)), f"with the same {text} but different {answers}", cure)
    for shared, sets in {text: same, "group": _sets([record.group for record in own.rows])}.items():
        for first, second in combinations(own.files, 2):
            pairs = [[[row for row in rows if splits[row] == split] for split in (second, first)] for rows in sets]
            pairs = [pair for pair in pairs if all(pair)]
            what, cure = (
                f"of {second} with a {shared} that {first} has too",
                f"That inflates the {second} score; move or delete them.",
            )
            yield from problem("overlap", [[a[0], b[0]] for a, b in pairs], sum(len(a) for a, _ in pairs), what, cure)


def _sets(keys: list[str]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return [found for key, found in rows.items() if key and len(found) > 1]
