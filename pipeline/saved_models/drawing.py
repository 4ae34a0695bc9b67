"""Lay an explanation out for the terminal."""

from collections.abc import Iterator

from ..portable.server.drawing import (
    DECLINED,
    ROOTS_ONLY,
    explained_label,
    head_start,
    odds,
    other_shares,
    phrase_of,
    phrase_text,
    set_aside,
    token_shares,
)
from ..report.wording import printable
from ..storage import Json

_DEEPEST_INDENT = 40


def explanation_lines(text: str, why: Json) -> Iterator[str]:
    yield printable(text)
    if "spans" in why:
        yield from (f"  {printable(span['label'])}: {printable(span['text'])}" for span in why["spans"])
    elif "log_probability" in why:
        yield from (f"  {share:8.2%}  {printable(token)}" for token, share in token_shares(why))
        yield "  Likeliest next: " + ", ".join(
            f"{printable(word)} {share:.0%}" for word, share in why["next_words"].items()
        )
    elif "output" in why:
        yield f"  {printable(why['output'])}"
        yield from _attention_lines(why["attention"]) if "attention" in why else ()
    else:
        yield from _answer_lines(why)
    if why["unknown"]:
        unit = "Characters" if "output" in why else "Words"
        yield f"  {unit} it has never met: {printable(' '.join(why['unknown']))}"


def _attention_lines(attention: Json) -> Iterator[str]:
    for piece, weights in zip(attention["output"], attention["weights"], strict=True):
        most = max(range(len(weights)), key=weights.__getitem__)
        looked_at = attention["source"][most].strip() or "(space)"
        yield f"    {printable(piece.strip()) or '(space)'} looks most at {printable(looked_at)} ({weights[most]:.0%})"


def _answer_lines(why: Json) -> Iterator[str]:
    ranked = sorted(why["probabilities"].items(), key=lambda item: -item[1])[:5]
    yield "  " + ", ".join(f"{printable(label)} {probability:.1%}" for label, probability in ranked)
    if "labels" in why:
        yield f"  Given: {printable(', '.join(why['labels'])) or 'no label'}"
    elif why["label"] is None:
        yield f"  {DECLINED}"
    elif why["label"] != ranked[0][0]:
        yield f"  Given: {printable(why['label'])}"
    if "tree" in why:
        yield from _tree_lines(why)
        if why["set_aside"]:
            yield f"  {set_aside(why)}"
        if not why["phrases_were_labelled"]:
            yield f"  {ROOTS_ONLY}"
    else:
        label = explained_label(why)
        yield f"  What pushes it towards {label!r} (+) or towards {why['runner_up']!r} (-), in log-odds:"
        yield from (f"  {phrase['weight']:+7.2f}  {printable(phrase_text(phrase))}" for phrase in why["phrases"])
        yield from (f"  {share:+7.2f}  ({name})" for name, share in other_shares(why))
        yield f"  {why['lead']:+7.2f}  in all: {odds(why['lead'])} {why['runner_up']!r}"
        if said := head_start(why):
            yield f"  {said}"


def _tree_lines(why: Json) -> Iterator[str]:
    waiting = [(why["tree"][-1], "", "")]
    while waiting:
        node, branch, indent = waiting.pop()
        yield f"  {branch}{printable(phrase_of(why, node))}: {printable(node['label'])} {node['probability']:.0%}"
        indent = indent[: 3 * _DEEPEST_INDENT]
        for child, joint, bar in zip(node["children"][::-1], ("└─ ", "├─ "), ("   ", "│  "), strict=False):
            waiting.append((why["tree"][child], indent + joint, indent + bar))
