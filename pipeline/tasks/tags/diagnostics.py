"""What is particular to a tagger: its scores on known and unknown words, and its errors in their sentences."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...analysis.arms import ScoredArm, TrainedArm
from ...analysis.diagnosing.classes import ClassDiagnostics
from ...analysis.diagnosing.rates import ERRORS_SHOWN, LENGTH_EDGES, binned, confusion, rate
from ...corpora.corpus import TEST
from ...forms.predictions import Predictions, end_to_end
from ...messages import SentlabError
from ...storage import Json
from ...training.outcome import PREDICTIONS
from .form import Span, Tags

_READABLE = range(5, 26)  # words in a sentence that is shown


class TagDiagnostics(ClassDiagnostics, task="tags"):
    def of_arm(self, arm: ScoredArm, seeds: list[Predictions]) -> Json:
        form = arm.form
        assert isinstance(form, Tags)
        true, lengths = end_to_end(seeds[0].labels)
        draws, answers = np.repeat(seeds[0].rows, lengths), [end_to_end(seed.predicted)[0] for seed in seeds]
        found = super().of_arm(arm, seeds) | confusion([(true, said) for said in answers], len(form.classes))
        by_word = [(draws, said == true, lengths.repeat(lengths)) for said in answers]
        found |= {"by_sentence_length": binned(LENGTH_EDGES, by_word), "sentences": list(_wrong_sentences(arm, form))}
        if scheme := form.scheme:
            starts = [(scheme.spans(said, lengths).starts, scheme.ill_formed(said, lengths)) for said in answers]
            found["ill_formed"] = rate((draws[every], np.isin(every, broken)) for every, broken in starts)
        if not isinstance(arm, TrainedArm):
            return found
        known = list(map(_known_words, arm.choice.by_seed))
        for name, masks in {"known": known, "unknown": [~mask for mask in known]}.items():
            by_seed = zip(answers, masks, strict=True)
            found[f"{name}_words"] = rate((draws[mask], (said == true)[mask]) for said, mask in by_seed)
        return found | _spans_by_novelty(form, seeds, known) if scheme else found

    def read_answer(self, cell: str, tokens: int, place: str) -> list[int]:
        tags = super().read_answer(cell, tokens, place)
        if len(tags) != tokens:
            raise SentlabError(f"{place} has {len(tags)} tags for {tokens} tokens; give each token one")
        return tags


def _known_words(folds: list) -> np.ndarray:
    """Say of each test word whether the model that tagged it had met it in training."""
    tested = pa.concat_tables([trial.table(PREDICTIONS) for trial in folds]).filter(pc.field("split") == TEST)
    return pc.list_flatten(tested.sort_by("row")["known"]).to_numpy()


def _spans_by_novelty(form: Tags, seeds: list[Predictions], known: list[np.ndarray]) -> Json:
    spans, old, new = form.spans(seeds[0].labels), [], []
    for seed, mask in zip(seeds, known, strict=True):
        cases, unknown_so_far = form.cases(seed)[0], np.append(0, np.cumsum(~mask))
        is_new = unknown_so_far[spans.ends] > unknown_so_far[spans.starts]
        old.append((seed.rows[cases.rows[~is_new]], cases.right[~is_new]))
        new.append((seed.rows[cases.rows[is_new]], cases.right[is_new]))
    return {"known_spans": rate(old), "unknown_spans": rate(new)}


def _wrong_sentences(arm: ScoredArm, form: Tags) -> Iterator[Json]:
    """Yield sentences that every seed gets wrong, from all over the test set, with the first seed's answer."""
    first, tested = arm.predictions[0], arm.results.test_rows(arm.corpus)
    wrong = np.all([~form.rows_right(seed) for seed in arm.predictions], axis=0)
    readable = wrong & np.isin(tested["length"].to_numpy(), _READABLE)
    rows = np.flatnonzero(readable if readable.any() else wrong)
    rows = rows[:: max(1, len(rows) // ERRORS_SHOWN)][:ERRORS_SHOWN]
    sentences = tested["tokens"].take(rows).to_pylist()
    for words, (true, said) in zip(sentences, form.differing(first.take(rows)), strict=True):
        yield {"true": marked(words, true), "said": marked(words, said)}


def marked(words: list[str], spans: list[Span]) -> list[tuple[str, str | None]]:
    """Return a sentence in pieces, each with the kind of its span, or None between spans."""
    pieces, done = list[tuple[str, str | None]](), 0
    for start, end, kind in spans:
        pieces += [(" ".join(words[done:start]), None), (" ".join(words[start:end]), kind)]
        done = end
    return [piece for piece in (*pieces, (" ".join(words[done:]), None)) if piece[0]]
