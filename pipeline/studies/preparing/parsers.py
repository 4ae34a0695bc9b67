"""Which parser a corpus gets. Each is trained once and kept in the user's cache, beside the downloads."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from ...catalog.recipes import Recipe, recipe_for
from ...identity.code_hash import code_hash
from ...seals import is_intact, must_be_made, seal
from ...storage import atomic_folder, digest
from ...training.machine import keeping_random_state, one_core
from .reading_code import reading_code_hash

if TYPE_CHECKING:  # the parser imports torch
    from ...parsing.parser import Parser


def _treebank_for(corpus: str) -> Recipe:
    """Return the corpus itself if it has trees, which keeps to their language and style, or else the whole SST."""
    recipe = recipe_for(corpus)
    return recipe if recipe.info.has_trees and corpus != "sst2" else recipe_for("sst1")


def parser_id(corpus: str) -> str:
    treebank = _treebank_for(corpus)
    return digest([treebank.fingerprint, reading_code_hash(treebank), code_hash("sentlab.pipeline.parsing.learning")])


def parser_is_at_hand(corpus: str, folders: Sequence[Path]) -> bool:
    from ...catalog.download import at_hand

    return is_intact(_folder(corpus)) or all(at_hand(source, folders) for source in _treebank_for(corpus).sources)


def parser_for(corpus: str, folders: Sequence[Path]) -> "Parser":
    """Return the corpus's parser, training it if need be. `folders` are searched for the treebank's source files."""
    from ...catalog.download import locate
    from ...parsing.learning import train_parser
    from ...parsing.parser import Parser

    folder, treebank = _folder(corpus), _treebank_for(corpus)
    with FileLock(folder.with_suffix(".lock")), keeping_random_state():
        if must_be_made(folder):
            trees = treebank.read([locate(source, folders) for source in treebank.sources])
            with one_core(), atomic_folder(folder) as scratch:
                train_parser(trees).save(scratch)
                seal(scratch)
        return Parser.load(folder)


def _folder(corpus: str) -> Path:
    from ...catalog.download import cache_folder  # slow to import, and seldom needed

    return cache_folder() / "parsers" / parser_id(corpus)
