"""Spans and their F1, against the CoNLL scorer's rules applied a word at a time, and against published figures."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentlab.pipeline.forms.predictions import end_to_end, ragged
from sentlab.pipeline.portable.text.spans import marks_spans
from sentlab.pipeline.tasks.tags.form import Tags

ALL_TAGS = ("O", *(f"{prefix}-{kind}" for kind in ("LOC", "PER") for prefix in "BIES"))


def marked(true, said):
    """The form and its predictions, for sentences given as lists of tags."""
    form = Tags(tuple(sorted({*ALL_TAGS, *(tag for tags in (*true, *said) for tag in tags)})))

    def numbered(sentences):
        flat = np.array([form.classes.index(tag) for tags in sentences for tag in tags], np.int64)
        return ragged(flat, np.array(list(map(len, sentences))))

    return form, form.given(np.arange(len(true)), numbered(true), numbered(said))


def f1_of(true, said):
    form, found = marked(true, said)
    return form.scores(found)["span_f1"].value


def word_by_word(tags):
    spans, start = set(), None
    for place, (before, now) in enumerate(zip(["O", *tags], [*tags, "O"], strict=True)):
        goes_on = before[0] in "BI" and now[0] in "IE" and before[2:] == now[2:]
        if start is not None and not goes_on:
            spans.add((start, place, before[2:]))
        if not goes_on:
            start = None if now == "O" else place
    return spans


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("B-PER I-PER B-PER O B-LOC", [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]),
        ("I-PER I-PER B-PER O I-LOC", [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]),
        ("B-PER E-PER S-PER O S-LOC", [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]),
        ("B-PER I-LOC I-LOC", [(0, 1, "PER"), (1, 3, "LOC")]),
        ("E-PER I-PER", [(0, 1, "PER"), (1, 2, "PER")]),
    ],
    ids=["BIO", "IOB1", "BIOES", "the kind changes", "it goes on after its end"],
)
def test_each_scheme_gives_its_spans(tags, spans):
    form, found = marked([tags.split()], [tags.split()])
    assert form.spans_by_row(found.labels) == [spans]


def test_a_span_ends_with_its_sentence():
    assert f1_of([["B-PER"], ["I-PER", "O"]], [["B-PER"], ["O", "O"]]) == pytest.approx(2 / 3)


def test_a_span_that_is_partly_right_is_wrong():
    assert f1_of([["B-PER", "I-PER"]], [["B-PER", "O"]]) == 0


@settings(max_examples=200)
@given(st.lists(st.lists(st.tuples(*[st.sampled_from(ALL_TAGS)] * 2), min_size=1, max_size=6), min_size=1, max_size=4))
def test_any_sequences_are_scored_as_the_rules_say(sentences):
    true, said = ([[pair[side] for pair in pairs] for pairs in sentences] for side in (0, 1))
    wanted, given = ({(n, *span) for n, tags in enumerate(of) for span in word_by_word(tags)} for of in (true, said))
    assert f1_of(true, said) == pytest.approx(2 * len(wanted & given) / max(1, len(wanted) + len(given)))


def test_only_a_break_of_the_usual_scheme_is_ill_formed():
    def broken(*sentences):
        form, found = marked(*[[tags.split() for tags in sentences]] * 2)
        return form.scheme.ill_formed(*end_to_end(found.labels)).tolist()

    assert broken("B-PER I-PER", "B-LOC O I-LOC") == [4]
    assert broken("I-PER I-PER", "I-LOC O I-LOC B-LOC") == []
    assert broken("B-PER E-PER", "S-LOC B-LOC O") == [3]


def test_parts_of_speech_mark_no_spans():
    assert not marks_spans(["NOUN", "VERB", "INTJ", "SYM"])
    assert Tags(("NOUN", "VERB")).metrics == ("token_accuracy",)


@pytest.mark.parametrize("metric", ["span_f1", "token_accuracy"])
def test_a_sentence_is_one_draw(metric):
    """Errors come a sentence at a time here, so an interval that drew words would be far too narrow."""
    random = np.random.default_rng(0)
    true = [["B-PER", "O"] * random.integers(1, 9) for _ in range(300)]
    form, found = marked(true, [tags if random.random() < 0.7 else ["B-LOC"] * len(tags) for tags in true])
    resampled = [form.scores(found.take(random.integers(300, size=300)))[metric].value for _ in range(300)]
    assert form.scores(found)[metric].influence.std() / 300**0.5 == pytest.approx(np.std(resampled), rel=0.12)


def columns(path):
    blocks = path.read_text("utf-8").replace("\r", "").replace("\n\t\n", "\n\n").split("\n\n")
    return [[line.split() for line in block.split("\n") if line.strip()] for block in blocks if block.strip()]


@pytest.mark.mirror
def test_the_chunking_baseline_has_its_published_score(mirror):
    counts, test = defaultdict(Counter), columns(mirror / "conll2000-test.txt")
    for _, part_of_speech, tag in (word for words in columns(mirror / "conll2000-train.txt") for word in words):
        counts[part_of_speech][tag] += 1
    said = [[counts[word[1]].most_common(1)[0][0] for word in words] for words in test]
    assert round(100 * f1_of([[word[2] for word in words] for words in test], said), 2) == 77.07


@pytest.mark.mirror
def test_the_best_system_of_wnut17_has_its_published_score(mirror):
    files = (mirror / "emerging.test.annotated", mirror / "wnut17-uh_ritual")
    true, said = ([[word[-1] for word in words] for words in columns(file)] for file in files)
    assert round(100 * f1_of(true, said), 2) == 41.86
