"""A user with a file of one task. Each thing that they make is made when a test first asks for it."""

import json
from functools import cached_property
from itertools import accumulate

import sentlab
from tests.programs import call

NEW_ROWS = 100
GRID = {"seeds": 2, "vectors": [{"source": "corpus", "dim": 8, "epochs": 1}]}


def write(path, table):
    """Write a table in the format that its name asks for, and return the line on which each row starts."""
    if path.suffix == ".conll":
        blocks = ["".join(f"{word} {tag}\n" for word, tag in zip(*row, strict=True)) for row in table.to_numpy()]
        path.write_text("\n".join(blocks))
        return list(accumulate((block.count("\n") + 1 for block in blocks[:-1]), initial=1))
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
        return range(2, len(table) + 2)
    if path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        path.write_text("\n".join(table.text))
    return range(1, len(table) + 1)


def texts_of(table):
    return [text if isinstance(text, str) else " ".join(text) for text in table.iloc[:, 0]]


def tune(folder, grid):
    (folder / f"{grid['name']}.yaml").write_text(json.dumps(grid))
    call(folder, "tune", "--grid", f"{grid['name']}.yaml", "--workers", 0, "--out", grid["name"], SENTLAB_MIRROR="")
    return sentlab.results(folder / grid["name"])


class User:
    def __init__(self, case, folder, studies):
        self.case, self.folder, self.studies = case, folder, studies
        self.table = case.table(sentlab.load_corpus(case.corpus)[: case.rows])
        self.new_table = case.table(sentlab.load_corpus(case.corpus, "test")[50 : 50 + NEW_ROWS])
        self.file, self.new_file = folder / case.file, folder / f"new-{case.file}"
        self.lines = write(self.file, self.table)
        write(self.new_file, self.new_table)
        self.reading = [part for name, value in case.reading.items() for part in (f"--{name}", value)]
        self.texts = texts_of(self.new_table)
        self.pairs = self.new_table.iloc[:, 1].tolist() if case.paired else None

    def call(self, *arguments, **options):
        return call(self.folder, *arguments, **options, SENTLAB_MIRROR="")

    def json_lines(self, *arguments):
        return list(map(json.loads, self.call(*arguments, "--json").stdout.splitlines()))

    def json(self, *arguments):
        (found,) = self.json_lines(*arguments)
        return found

    @cached_property
    def printed_by_fit(self):
        options = [*self.reading, *self.case.fitting.split(), "--encoder", "none", "--workers", 0]
        return self.call("fit", self.file.name, "--out", "out", *options).stdout

    @property
    def out(self):
        """The folder that `fit` wrote."""
        assert self.printed_by_fit
        return self.folder / "out"

    @cached_property
    def model(self):
        return sentlab.load(self.out)

    @cached_property
    def winner(self):
        return json.loads((self.out / "winner.json").read_text())

    @cached_property
    def questions(self):
        """The new rows, as the server takes them and as `predict --json` repeats them."""
        if self.pairs:
            return [{"text": text, "pair": pair} for text, pair in zip(self.texts, self.pairs, strict=True)]
        return [{"text": text} for text in self.texts]

    @property
    def typed(self):
        """The new rows, as a pipe takes them."""
        return "".join("\t".join(asked.values()) + "\n" for asked in self.questions)

    @cached_property
    def answers(self):
        """Python's answers to the new rows."""
        return self.model.predict(self.texts, pair=self.pairs)

    @cached_property
    def study(self):
        return tune(
            self.studies, GRID | {"name": self.case.name, "corpora": [self.case.corpus], "arms": self.case.arms}
        )
