"""Show what sentlab reads from a user's files."""

import json

from sentlab.commands.terminal import new_table, plain_console
from sentlab.pipeline.corpora.own.audit import describe
from sentlab.pipeline.corpora.own.files import OwnFiles
from sentlab.pipeline.corpora.own.reading import read_own
from sentlab.pipeline.report.wording import printable

_LABELS_SHOWN = 30


def check(files: OwnFiles, as_json: bool) -> None:
    found = describe(read_own(files))
    if as_json:
        return print(json.dumps(found))
    for split, file in found["files"].items():
        columns = "".join(f"; {role} from {name!r}" for role, name in file["columns"].items())
        print(
            f"{split}: " * (len(found["files"]) > 1)
            + f"{file['path']}: {file['rows']:,} rows of {file['form']}{columns}"
        )
    table, counts = new_table(label="wrap", rows="right", share="right"), found["labels"]
    for label in sorted(counts, key=lambda label: -counts[label])[:_LABELS_SHOWN]:
        table.add_row(printable(label), f"{counts[label]:,}", f"{counts[label] / found['rows']:.1%}")
    print()
    plain_console().print(table)
    if len(counts) > _LABELS_SHOWN:
        print(f"and {len(counts) - _LABELS_SHOWN} rarer labels, which --json lists")
    print(
        "\nTokens in a row: {min} to {max}; the median is {median}, and 95% have at most {p95}.".format(
            **found["tokens"]
        )
    )
    for example in found["examples"]:
        tokens = " · ".join(example["tokens"][:20]) + " ..." * (len(example["tokens"]) > 20)
        print(f"  {printable(example['label'])}: {printable(tokens)}")
    for problem in found["problems"]:
        print(f"\n- {problem['what']}\n  {problem['cure']}")
    if not found["problems"]:
        print("\nNo empty rows, duplicates, conflicting labels or overlap were found.")
