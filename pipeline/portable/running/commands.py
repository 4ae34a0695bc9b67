"""What a bundle's predict.py and serve.py do when they are run."""

import json
import signal
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import starmap
from pathlib import Path

from ..answers import Json
from ..columns import InputColumn
from ..errors import SentlabError
from ..inputs import Query, checked_text, cut_to_the_limit, in_batches, stream_lines, two_texts, were_cut
from ..rows import read_leniently, values_on_a_line, were_unread
from .bundled import Bundled

_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".conll", ".conllu")


def predict(folder: Path) -> None:
    parser = _parser(
        "Answer a text on each line, as JSON Lines. A pair has a tab between its two texts, "
        "and a row of several columns is a JSON object."
    )
    parser.add_argument("file", nargs="?", default="-", help="Default: stdin.")
    parser.add_argument("--explain", action="store_true", help="Add the phrases behind each answer.")
    asked = parser.parse_args()
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so that `| head` ends it quietly
    with _plain_errors():
        model = Bundled(folder, asked.threads)
        narrowing, answerer = model.narrowing(asked.min_confidence, asked.top), model.answerer
        batching = {"most": 1} if asked.file == "-" and sys.stdin.isatty() else {}
        for queries in in_batches(_queries(asked.file, model), lambda query: query.size, **batching):
            if asked.explain:
                answers = [model.explanation_of(query, narrowing) for query in queries]
            else:
                answers = [answerer.narrowed(answer, narrowing)._asdict() for answer in answerer.answers(queries)]
            print(*map(_as_json, queries, answers), sep="\n", flush=True)


def _as_json(query: Query, fields: Json) -> str:
    return json.dumps(dict(zip(("text", "pair"), query.texts, strict=False)) | fields)


def _queries(file: str, model: Bundled) -> Iterator[Query]:
    """Yield what each line asks, and at the end warn of what could not be read as it was written."""
    inputs, cut, unread = model.inputs, 0, Counter[InputColumn]()
    for where, line in _lines(file, model):
        if inputs:
            cells, columns = read_leniently(values_on_a_line(line, inputs, where), inputs)
            query = Query.of_cells(inputs, cells)
            unread.update(columns)
        else:
            line = line if model.cuts_texts else checked_text(line, where)
            query = Query(*two_texts(line, where)) if model.paired else Query(line)
        shorter = cut_to_the_limit(query)
        cut += shorter is not None
        yield shorter or query
    for warning in (*[were_cut(cut)] * bool(cut), *starmap(were_unread, unread.items())):
        print(f"warning: {warning}.", file=sys.stderr)


def _lines(file: str, model: Bundled) -> Iterator[tuple[str, str]]:
    """Yield each line with its place."""
    own_suffixes = (".jsonl", ".json") if model.inputs else (".tsv",) if model.paired else ()
    if file.lower().endswith(_TABLES) and not file.lower().endswith(own_suffixes):
        if model.inputs:
            raise SentlabError(f"{file} is a table, and this reads a JSON object on each line; save it as JSON Lines")
        raise SentlabError(f"{file} is a table, and this reads a text on each line; give it the texts alone")
    name = "the input" if file == "-" else file
    with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
        for number, line in enumerate(stream_lines(stream, name), 1):
            yield f"{name}, line {number}", line.removesuffix("\n")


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
