"""What a bundle's predict.py and serve.py do when they are run."""

import json
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import SentlabError
from ..inputs import checked_text, in_batches, stream_lines, two_texts
from .bundled import Bundled

_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".conll", ".conllu")


def predict(folder: Path) -> None:
    parser = _parser("Answer a text on each line, as JSON Lines. A pair has a tab between its two texts.")
    parser.add_argument("file", nargs="?", default="-", help="Default: stdin.")
    parser.add_argument("--explain", action="store_true", help="Add the phrases behind each answer.")
    asked = parser.parse_args()
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so that `| head` ends it quietly
    with _plain_errors():
        model, options = Bundled(folder, asked.threads), {"min_confidence": asked.min_confidence, "top": asked.top}
        model.narrowing(**options)
        batching = {"most": 1} if asked.file == "-" and sys.stdin.isatty() else {}
        for rows in in_batches(_rows(asked.file, model.paired), lambda row: len(row["text"]), **batching):
            if asked.explain:
                answers = [model.explain(**row, **options) for row in rows]
            else:
                pairs = [row["pair"] for row in rows] if model.paired else None
                answers = [found._asdict() for found in model.predict([r["text"] for r in rows], pair=pairs, **options)]
            print(*(json.dumps(row | found) for row, found in zip(rows, answers, strict=True)), sep="\n", flush=True)


def _rows(file: str, paired: bool) -> Iterator[dict[str, Any]]:
    if file.lower().endswith(_TABLES) and not (paired and file.lower().endswith(".tsv")):
        raise SentlabError(f"{file} is a table, and this reads a text on each line; give it the texts alone")
    name = "the input" if file == "-" else file
    with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
        for number, line in enumerate(stream_lines(stream, name), 1):
            text = checked_text(line.removesuffix("\n"), where := f"{name}, line {number}")
            yield dict(zip(("text", "pair"), two_texts(text, where), strict=True)) if paired else {"text": text}


def serve(folder: Path) -> None:
    from ..server.listening import serve  # Flask would slow predict.py's start

    parser = _parser("Serve the model: a page, and POST /predict. With SENTLAB_TOKEN set, requests need that token.")
    parser.add_argument("--host", default="127.0.0.1", help="Any but a loopback address opens it to your network.")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free one.")
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help="Also answer to this name.")
    parser.add_argument("--token", help="Require this of every request.")
    asked = parser.parse_args()
    with _plain_errors():
        model = Bundled(folder, asked.threads)
        serve(
            model,
            asked.host,
            asked.port,
            model.narrowing(asked.min_confidence, asked.top),
            asked.allow_host,
            asked.token,
        )


def _parser(description: str) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("--min-confidence", type=float, metavar="P", help="Decline an answer that is less likely.")
    parser.add_argument("--top", type=int, metavar="K", help="Give only K labels: the answer and the next likeliest.")
    parser.add_argument("--threads", type=int, metavar="N", help="Default: one for each core, up to 8.")
    return parser


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (SentlabError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
