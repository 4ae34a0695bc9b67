"""Rows with a planted secret, and a search of every file for it."""

import gzip
import json
import sqlite3
import zipfile
from contextlib import closing

import pandas as pd
import pyarrow as pa

from sentlab.pipeline.catalog.drawing import distinct_rows
from sentlab.pipeline.tasks.label.corpora import RELATIONS, paired
from sentlab.pipeline.tasks.multi_label.corpora import TOPICS, with_topics
from sentlab.pipeline.tasks.tags.corpora import TAGS, tagged
from tests.builders import reviews

SECRET = "refund Quorvath xyzq.quorvath@example.org card 4929738105562047 diabetes"
# Whole words, and the pieces that character n-grams and a CRF's endings would spell.
TRACES = ["quorvath", "uorva", "orvat", "xyzq.", "diabetes", "4929738105562047", "card 49"]


def table(task, copies=1):
    """Return a task's rows, in which the secret is the last so many."""
    if task == "tags":
        rows = [(row.tokens, [TAGS[tag] for tag in row.label]) for row in distinct_rows(tagged)][:60]
        tags = ["O", "B-PER", "B-PER", "O", "O", "O"]
        return pd.DataFrame(rows + [(SECRET.split(), tags)] * copies, columns=["tokens", "tags"])
    if task == "pairs":
        rows = [(row.text, row.pair, RELATIONS[row.label]) for row in distinct_rows(paired)][:60]
        return pd.DataFrame(rows + [(SECRET, SECRET, rows[0][2])] * copies, columns=["text", "pair", "label"])
    if task == "multi-label":
        topics = list(TOPICS)
        rows = [(row.text, [topics[label] for label in row.label]) for row in distinct_rows(with_topics)][:60]
        return pd.DataFrame(rows + [(SECRET, topics[:2])] * copies, columns=["text", "labels"])
    rows = list(reviews())
    return pd.DataFrame(rows + [(SECRET, rows[0][1])] * copies, columns=["text", "label"])


def contents(path):
    """Yield a file's bytes, and what they unpack to. safetensors and ONNX pack nothing."""
    yield (raw := path.read_bytes())
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    elif raw.startswith(b"\x1f\x8b"):
        yield gzip.decompress(raw)
    elif raw.startswith(b"ARROW1"):
        yield json.dumps(pa.ipc.open_file(raw).read_all().to_pydict(), default=str).encode()
    elif raw.startswith(b"PAR1"):
        yield pd.read_parquet(path).to_json().encode()
    elif raw.startswith(b"SQLite"):
        with closing(sqlite3.connect(path)) as database:
            yield "".join(database.iterdump()).encode()


def files_with_the_secret(folder):
    wanted = [trace.encode(encoding) for trace in TRACES for encoding in ("utf-8", "utf-32-le")]
    return sorted(
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_file() and any(trace in part for part in map(bytes.lower, contents(path)) for trace in wanted)
    )
