"""Fill a results folder with the trials and all else that a report needs, so that it needs no data or weights."""

import shutil
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...corpora.corpus import POOL, TEST, Corpus
from ...corpora.overlap import describe_overlap
from ...corpora.splits import counted_rows, split_rows
from ...identity.code_hash import code_hash
from ...models.registry import entry_for
from ...seals import remember, remembered
from ...storage import Json, atomic_folder, digest, write_json, write_table
from ...training.dataset import Dataset
from ...training.inspection import can_inspect, inspect
from ...training.machine import keeping_random_state, one_core
from ...training.outcome import MODEL, RECORD, TABLES
from ...training.saving import load_model
from ...vectors.vocabulary import WordVectors
from ..plan import Job, Plan
from ..study import winner
from .results import INSPECTIONS, Results, overlap_file, tested_file
from .store import TrialStore

_MOST_SENTENCES_INSPECTED = 2000


def write_results(results: Results, plan: Plan, store: TrialStore, words: Sequence[str]) -> None:
    """Write trials/ in a draft, or in a folder of sentlab's own. `words` are those whose neighbours to look up."""
    with atomic_folder(results.folder / "trials", durable=False) as out:
        for trial in plan.jobs:
            (out / trial).mkdir()
            for name in (RECORD, *TABLES):
                if (stored := store.outcome(trial).folder / name).exists():
                    shutil.copyfile(stored, out / trial / name)
        write_json(out / "study.json", plan.study.model_dump())
        for name, folder in {job.spec.corpus: job.corpus for job in plan.jobs.values()}.items():
            corpus = Corpus.load(folder)
            write_table(out / tested_file(name), tested_rows(corpus), True)
            write_json(out / overlap_file(name), describe_overlap(corpus))
        firsts = (
            winner(next(row.contests()), lambda trial: store.outcome(trial).dev_score, row.metric).trials[0]
            for row in plan.study.rows
        )
        write_json(
            out / INSPECTIONS, {"trials": {trial: _inspection(plan.jobs[trial], store, words) for trial in firsts}}
        )


def tested_rows(corpus: Corpus) -> pa.Table:
    rows = corpus.rows(TEST, POOL)
    tested = corpus.sentences.select(["text", "label", "tokens"]).take(rows)
    columns = {"row": rows.astype(np.int32), "text": tested["text"], "label": tested["label"]}
    if corpus.info.paired:
        columns["pair"] = corpus.sentences["pair"].take(rows)
    columns |= {column: corpus.sentences[column].take(rows) for column in corpus.info.task_form.kept_columns}
    if corpus.info.own:
        columns |= {"group": corpus.sentences["group"].take(rows), "counted": np.isin(rows, counted_rows(corpus))}
    return pa.table(columns | {"length": pc.list_value_length(tested["tokens"])})


def _inspection(job: Job, store: TrialStore, words: Sequence[str]) -> Json | None:
    """Return a look inside the trial's model, which is kept with the trial, or None if its weights were dropped."""
    folder = store.outcome(job.spec.id).folder
    kept = folder / f"inspection-{digest([words, code_hash('sentlab.pipeline.training.inspection')])}.json"
    if earlier := remembered(kept):
        return earlier
    if not store.has_weights(job.spec.id):
        return None
    dataset = Dataset.load(job.corpus, job.vocabulary)
    if not can_inspect(dataset.corpus.info.form, dataset.corpus.info.paired):
        return None
    dev = split_rows(dataset.corpus, job.spec.seed, job.spec.fold).dev[:_MOST_SENTENCES_INSPECTED]
    kind = entry_for(job.spec.model).model
    with one_core(kind), keeping_random_state(kind):
        model, vectors = load_model(folder / MODEL), WordVectors.load(job.vectors) if job.vectors else None
        found = inspect(model, vectors, dataset.sentences("tokens").take(dev), words)
        remember(kept, found)
    return found
