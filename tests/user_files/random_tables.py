"""Random labelled tables, saved as people and programs save them."""

import csv
import io
from dataclasses import dataclass

WORDS = "the kettle broke works well I love it café naïve 42 review question text label 很好用 ok no".split()  # noqa: SIM905
MARKS = ["", "", "", "", ",", ";", "|", '"', "?", ".", "\n"]
CLASSES = [
    ["pos", "neg"],
    ["0", "1"],
    ["1", "2", "3", "4", "5"],
    ["question", "feedback", "Comment", "rating"],
    ["card lost", "card stolen", "top up"],
    [f"intent_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"],
]
HEADERS = [("text", "label"), ("Review", "Sentiment"), ("Description", "Type"), ("v2", "v1"), ("Kommentar", "Klasse")]
TITLES = [["Survey"], ["Reviews of the month of May"], ["Exported, 2026"], ["Feedback"]]


@dataclass
class Saved:
    name: str
    content: bytes
    rows: list
    columns: dict
    lines: int


def random_table(random):
    def text():
        words = [random.choice(WORDS) for _ in range(random.choice([1, 2, 3, 5, 5, 8, 8, 12]))]
        return " ".join(word + random.choice(MARKS) * (random.random() < 0.3) for word in words).strip()

    classes = random.choice(CLASSES)
    rows = [(text(), random.choice(classes)) for _ in range(random.choice([5, 12, 40]))]
    order = random.sample(["text", "label", *["id"] * (random.random() < 0.4)], 2)
    order = order if set(order) == {"text", "label"} else random.sample(["text", "label", "id"], 3)
    named = [{"text": row[0], "label": row[1], "id": 100 + number} for number, row in enumerate(rows)]
    if random.random() < 0.6:
        named.insert(0, dict(zip(("text", "label", "id"), (*random.choice(HEADERS), "Id"), strict=True)))
    lines = [[row[key] for key in order] for row in named]
    if random.random() < 0.3:
        lines.insert(random.randrange(1, len(lines)), [])
    if random.random() < 0.3:
        lines[:0] = [random.choice(TITLES) + [""] * random.choice([0, len(order) - 1]), *[[]] * random.randrange(2)]
    delimiter, file = random.choice(",;\t|"), io.StringIO()
    quoting, ending = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), random.choice(["\n", "\r\n"])
    csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(lines)
    columns = {role: str(order.index(role) + 1) for role in ("text", "label")} if random.random() < 0.5 else {}
    name = random.choice(["a.csv", "a.txt", "a.tsv" if delimiter == "\t" else "a.csv"])
    content = file.getvalue().encode(random.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return Saved(name, content, rows, columns, file.getvalue().count("\n"))
