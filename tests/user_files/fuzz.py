"""Damage sample files at random, and read them: `python -m tests.user_files.fuzz SECONDS [SEED]`.

A reader may refuse a file. It may not raise another error, or lose a line.
"""

import random
import sys
import time
import traceback
from pathlib import Path
from tempfile import mkdtemp

from sentlab.pipeline.messages import SentlabError
from sentlab.pipeline.user_files.audit import describe
from sentlab.pipeline.user_files.columns import ReadOptions
from sentlab.pipeline.user_files.files import OwnFiles
from sentlab.pipeline.user_files.for_models import read_to_predict
from sentlab.pipeline.user_files.reading import read_own

PIECES = [
    *(bytes([mark]) for mark in b",;|\t\"'\n\r()[]{}:\\ \0\xe9\xff"),
    *(b"text", b"label", b"__label__", b"null", b"[]", b"{}", b"-1", b"1e999", b"\\ud83d", b"\xef\xbb\xbf", b"#N/A"),
]
WRITTEN_HERE = {
    "trees.txt": b"(pos (x -LRB-) (pos good))\n\n(neg\n  (x not)\n  (pos good))\n(neg (neg bad))\n",
    "parsed.csv": b'text,tree,label\nIt is good,"(S (NP It) (VP (V is) (J good)))",pos\nBad,( (JJ Bad)),neg\n',
    "titled.csv": b'Reviews\n\nid;text;label\n1;"two\nlines";a\n2;fine;b\n',
    "tags.conll": b"-DOCSTART- O\n\n# id = 1\nAda B-PER\nwrote O\n\nIt O\nrains O\n",
    "words.csv": b"sentence_id,word,tag\n1,Ada,B-PER\n1,wrote,O\n2,It,O\n2,rains,O\n",
    "tokens.jsonl": b'{"tokens": ["Ada", "wrote"], "tags": ["B-PER", "O"]}\n' * 3,
    "spans.jsonl": b'{"text": "Ada wrote", "spans": [{"start": 0, "end": 3, "label": "PER"}]}\n' * 3,
    "lists.csv": b"text,labels\nso good,\"['a', 'b']\"\nso bad,['a']\nso so,[]\n",
    "flags.csv": b"text,a,b\nso good,1,1\nso bad,1,0\nso so,0,0\n",
    "pairs.csv": b"premise,hypothesis,label\nso good,it is,a\nso bad,it is not,b\n",
    "tasks.json": b'[{"id": 1, "data": {"text": "so good"}, "annotations": [{"result": '
    b'[{"type": "choices", "from_name": "label", "value": {"choices": ["pos"]}}]}]}]',
}


def samples():
    """Return each sample's bytes by its name. Text files are cut short, so that damage falls near their top."""
    found = {path.name: path.read_bytes() for path in sorted(Path(__file__).with_name("files").glob("*.*"))}
    for name in (name for name in found if name.endswith((".csv", ".tsv", ".txt", ".jsonl"))):
        found[name] = b"".join(found[name].splitlines(keepends=True)[:8])
    return found | WRITTEN_HERE


def mutated(generator, files):
    name = generator.choice([*files, *WRITTEN_HERE, *WRITTEN_HERE])
    content = files[name]
    for _ in range(generator.choice([1, 1, 2, 6])):
        start, other = (generator.randrange(len(content) + 1) for _ in range(2))
        put = generator.choice([b"", generator.choice(PIECES), generator.choice(PIECES), content[other : other + 20]])
        content = content[:start] + put + content[start + generator.choice([0, 0, 1, len(put), 9, 200]) :]
    return name, content


def check_one(folder, name, content):
    """Read a file as `predict` and as `check` do, and return whether `check` took it."""
    (path := folder / name).write_bytes(content)
    try:
        "".join(record.text for record in read_to_predict(path, ReadOptions(), "label", False, {}).rows).encode()
    except SentlabError as error:
        assert name in str(error)
    try:
        lines = describe(read_own(OwnFiles(path=path)))["files"]["train"]["lines"]
    except SentlabError as error:
        assert name in str(error)
        return False
    assert lines["total"] == sum(count for part, count in lines.items() if part not in ("unit", "total"))
    return True


def main(seconds, seed=0):
    generator, files, folder = random.Random(seed), samples(), Path(mkdtemp())
    end, tried, faults = time.monotonic() + seconds, 0, set()
    while time.monotonic() < end:
        name, content = mutated(generator, files)
        tried += 1
        try:
            check_one(folder, name, content)
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            if (where.filename, where.lineno) not in faults:
                faults.add((where.filename, where.lineno))
                (kept := folder / f"{len(faults)}-{name}").write_bytes(content)
                print(f"{kept}: {error!r:.200} at {where.filename}:{where.lineno}")
    print(f"{tried:,} files, {len(faults)} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
