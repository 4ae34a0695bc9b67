"""Open a file with its task's reader. Where no task is given, the readers are asked whose it is."""

from dataclasses import replace
from pathlib import Path

from ..messages import SentlabError, option
from .columns import ReadOptions
from .files import require_file
from .formats.rows import Doubt
from .formats.tables import NOT_DELIMITED, Sample, is_text
from .formats.text_files import encoding_of, suffix_of
from .input_cells import for_a_model
from .readers.base import Reader, all_readers, reader_of
from .records import Records


def open_records(path: Path, wanted: ReadOptions) -> Records:
    if wanted.task:
        reader: Reader | None = reader_of(wanted.task)
    else:
        reader = next((reader for reader in all_readers() if reader.claims_options(wanted)), None)
    if reader:
        reader.check_options(wanted)
    # Each file's encoding is settled once, since that may take reading the whole of it.
    encodings = dict[Path, str]()
    for file in filter(None, (path, wanted.target_file if wanted.labelled else None)):
        if file not in wanted.in_memory:
            require_file(file)
        encodings |= {file: encoding_of(file, wanted.encoding)} if is_text(file) else {}
    settled = replace(wanted, encoding=encodings.get(path), encodings=encodings)
    if reader:
        source = reader.open(path, settled)
    else:
        reader, source = _claimed(path, settled)
        reader.check_options(wanted)
    if wanted.labelled or wanted.pair or wanted.paired:
        reader.check_columns(source, wanted)
    if wanted.encoding and not encodings:
        what = f"it is no text file, so {option('encoding')} does not apply to it"
        source.account.doubts[Doubt("no encoding", what, "Its letters are read as they were saved.")].append(
            source.form
        )
    return for_a_model(replace(source, task=reader.task, encodings=encodings), wanted)


def _claimed(path: Path, wanted: ReadOptions) -> tuple[Reader, Records]:
    readers = all_readers()
    for reader in readers if suffix_of(path) not in NOT_DELIMITED else ():
        if found := reader.claim_lines(path, wanted):
            return reader, found
    sample = Sample.of(table := wanted.table_at(path))
    for reader in readers:
        if found := reader.claim_table(table, sample, wanted):
            return reader, found
    raise SentlabError(f"no task claims {path}; name one with {option('task')}")
