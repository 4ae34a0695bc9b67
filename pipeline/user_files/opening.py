"""Open a file with the reader that its task needs. Where no task is given, the file decides."""

from dataclasses import replace
from pathlib import Path

from ..forms.base import LM, MULTI_LABEL, SEQ2SEQ, TAGS
from ..forms.names import TASK_NAMES
from ..messages import SentlabError
from ..tasks.multi_label.reader import flag_records, listed_records
from ..tasks.tags.reading.conll_files import conll_records
from ..tasks.tags.reading.tag_tables import tag_records
from ..tasks.tags.reading.word_tables import word_records
from .columns import ReadOptions
from .formats.tables import NOT_DELIMITED, Sample, is_text, open_table
from .formats.text_files import encoding_of, suffix_of
from .generation import is_source_and_target, language_records, pair_records, parallel_records, with_languages_apart
from .records import NO_ENCODING, Records, line_records, require_file, table_records

_IN_WORDS = {TAGS: "tags", MULTI_LABEL: "several labels"}


def open_records(path: Path, wanted: ReadOptions) -> Records:
    _check_options(wanted)
    source = _decoded(path, wanted)
    roles = source.columns.places if source.columns else {}
    has_pair, has_tree = wanted.pair or "pair" in roles, wanted.tree or "tree" in roles
    if has_pair and (source.task in _IN_WORDS or has_tree):
        raise SentlabError(
            f"{path} would be read as pairs of texts with {_IN_WORDS.get(source.task, 'trees')}, but a pair can have "
            "only one label and no tree; name one text with --text and leave out --pair, or give each pair one label"
        )
    if has_tree and source.task in _IN_WORDS:
        raise SentlabError(
            f"{path} would be read as trees with {_IN_WORDS[source.task]}, but a tree can have only one label; "
            "take out the column of trees"
        )
    return source


def _check_options(wanted: ReadOptions) -> None:
    if (wanted.target or wanted.target_file) and wanted.task != SEQ2SEQ:
        raise SentlabError(
            f"--target is for sequence-to-sequence, and the task is {TASK_NAMES[wanted.task or LM]}; leave it out"
        )
    if wanted.task in (LM, SEQ2SEQ):
        for flag in (flag for flag in ("label", "pair", "tree") if getattr(wanted, flag)):
            cure = "give --target instead" if wanted.task == SEQ2SEQ and flag != "tree" else "leave it out"
            raise SentlabError(f"--{flag} does not apply to {TASK_NAMES[wanted.task]}; {cure}")
    if wanted.target_file and (wanted.text or wanted.group):
        raise SentlabError(
            f"--target {wanted.target_file} is a file of lines, so there are no columns; leave out --text and --group"
        )


def _decoded(path: Path, wanted: ReadOptions) -> Records:
    """Settle each file's encoding once, since that may take reading the whole of it."""
    targets, encodings = wanted.target_file if wanted.labelled else None, dict[Path, str]()
    for file in filter(None, (path, targets)):
        require_file(file)
        encodings |= {file: encoding_of(file, wanted.encoding)} if is_text(file) else {}
    if targets:
        source = parallel_records(path, targets, encodings)
    else:
        source = _opened(path, replace(wanted, encoding=encodings.get(path)))
    if wanted.encoding and not encodings:
        source.account.doubts[NO_ENCODING].append(source.form)
    return replace(source, encodings=encodings)


def _opened(path: Path, wanted: ReadOptions) -> Records:
    if wanted.task == LM:
        return language_records(path, wanted)
    if wanted.task == SEQ2SEQ and wanted.labelled:
        return pair_records(path, wanted)
    may_be_tags = wanted.task in (None, TAGS)
    if suffix_of(path) not in NOT_DELIMITED:
        if may_be_tags and (found := conll_records(path, wanted)):
            return found
        if found := line_records(path, wanted):
            if wanted.labelled and wanted.task not in (None, found.task):
                raise SentlabError(f"{path} holds {found.form}, which do not suit --task {wanted.task}; leave it out")
            return found
    table = open_table(path, wanted.hints, wanted.encoding)
    if wanted.task == SEQ2SEQ:
        table = with_languages_apart(table)
    sample = Sample.of(table)
    if wanted.task is None and not (wanted.text or wanted.label or wanted.pair) and is_source_and_target(sample):
        return pair_records(path, wanted)
    if may_be_tags and (found := tag_records(table, sample, wanted) or word_records(table, sample, wanted)):
        return found
    if not wanted.labelled:
        return table_records(table, wanted.find(table))
    if wanted.task == TAGS:
        raise wanted.lacking(
            f"{path} has no tags that sentlab can find; give a word and its tag on each line, lists named `tokens` "
            "and `tags`, or a text and its `spans`, or name the columns with --text and --label"
        )
    if found := flag_records(table, sample, wanted):
        return found
    return listed_records(table, wanted) if wanted.task == MULTI_LABEL else table_records(table, wanted.find(table))
