"""Make the trees that the grid's arms ask for, training the parser if any asks for parsed ones."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from sentlab.pipeline.corpora.corpus import Corpus
from sentlab.pipeline.parsing.shapes import PARSED, make_trees
from sentlab.pipeline.report.wording import parser_scores
from sentlab.pipeline.storage import atomic_folder, file_sha256, write_json, write_table
from sentlab.pipeline.studies.folders import DataFolders
from sentlab.pipeline.studies.parsers import parser_for
from sentlab.pipeline.training.dataset import SHAPES
from sentlab.pipeline.training.machine import one_core
from sentlab.stages.context import Context, run_stage
from sentlab.stages.train import checked_design

_SCHEMA = pa.schema([(side, pa.list_(pa.int32())) for side in ("left", "right")])
_ROWS_AT_ONCE = 20_000


def write_trees(wanted: Iterable[tuple[str, str]], folders: DataFolders, sources: Sequence[Path]) -> None:
    for name, kind in wanted:
        corpus, parser = Corpus.load(folders.corpus(name)), parser_for(name, sources) if kind == PARSED else None
        leaves, tables = corpus.sentences["leaves" if corpus.info.has_trees else "tokens"], []
        for start in range(0, len(leaves), _ROWS_AT_ONCE):
            with one_core():
                trees = make_trees(leaves[start : start + _ROWS_AT_ONCE].to_pylist(), kind, parser)
            tables.append(pa.Table.from_pylist(list(map(vars, trees)), _SCHEMA))
        with atomic_folder(folders.trees(name, kind)) as scratch:
            write_table(scratch / SHAPES, pa.concat_tables(tables))
            about = {"hash": file_sha256(scratch / SHAPES)[:16], "parser": parser.about if parser else None}
            write_json(scratch / "trees.json", about)
            if parser:
                parser.save(scratch / "parser")
                print(f"{name}: parsed {parser_scores(parser.about)}", file=sys.stderr)


def main(context: Context) -> None:
    wanted = checked_design(context).trees()
    write_trees(wanted, context.data, context.sources)
    (context.data.root / "trees").mkdir(exist_ok=True)
    write_json(context.data.root / "trees" / "made.json", {"trees": wanted})


if __name__ == "__main__":
    run_stage(main)
