"""What `fit` and `score` say of the texts that a model declines."""

from ...analysis.assessment import Assessment, Declines, Declining, OutOfScopeTested
from ...messages import counted, option
from ...user_files.readers.base import reader_of
from ..wording import share


def what_it_declines(found: Declines) -> str:
    """Return a clause on how much is answered and how rightly and, if any rows are out of scope, what is declined."""
    if not (right := found.precision):
        return f"answers none of {counted(found.rows, 'row')}"
    likely = f"very likely between {share(right.low)} and {share(right.high)}"
    answers = f"answers {share(found.answered)} of rows, and {share(right.mean)} of those rightly ({likely})"
    if found.out_of_scope_declined is None:
        return answers
    out_of_scope = f"{share(found.out_of_scope_declined)} of the {counted(found.out_of_scope_rows, 'out-of-scope row')}"
    others = "" if found.in_scope_declined is None else f", and {share(found.in_scope_declined)} of the others"
    return f"{answers}. It declines {out_of_scope}{others}"


def as_asked(precision: float) -> str:
    return f"{100 * precision:.10g}%"


def unmet_precision(saved: Assessment) -> list[str]:
    """Say that no threshold gives the precision that was asked for, if that is so, and what one can give."""
    found = saved.declining
    if not found or found.precision is None or found.min_confidence is not None:
        return []
    said = (
        f"A precision of {as_asked(found.precision)} cannot be promised from {_checked_rows(found)}, "
        "so no threshold was saved."
    )
    if found.reachable and found.reachable_precision:
        said += (
            f" The most is {as_asked(found.reachable_precision)}, by answering {share(found.reachable.answered)} of "
            f"rows: give {option('precision', found.reachable_precision)}, or predict with "
            f"{option('min_confidence', found.reachable.min_confidence)}."
        )
    return [f"{said} A higher precision needs more rows to check on, or a better model."]


def saved_declining(saved: Assessment) -> list[str]:
    """Return sentences on what the saved model declines when it is given no options."""
    if not (found := saved.declining):
        return []
    sentences = []
    if found.precision is not None and found.min_confidence is not None:
        sentences.append(
            f"For a precision of {as_asked(found.precision)}, it declines any answer whose probability is under "
            f"{found.min_confidence:g}. On {_checked_rows(found)}, it then {what_it_declines(found.checked)}."
        )
        if saved.tested_on == "latest rows":
            sentences.append("Those rows are of all dates, so on later texts the precision may be lower.")
    elif found.checked.out_of_scope_rows:
        sentences.append(f"On {_checked_rows(found)}, it {what_it_declines(found.checked)}.")
    if found.checked_by_unaware_models:
        sentences.append(
            "The models that answered your dev rows had no out-of-scope row to learn from. The saved one learnt from "
            "those too, so it should decline more such texts."
        )
    if found.on_test_file and (found.min_confidence is not None or found.on_test_file.out_of_scope_rows):
        sentences.append(
            f"On {counted(found.on_test_file.rows, 'new test row')}, it {what_it_declines(found.on_test_file)}."
        )
    return sentences


def untested_scope(task: str, tested: OutOfScopeTested) -> list[str]:
    """Warn that figures from rows that all have a class are no promise for real traffic."""
    if tested == "yes":
        return []
    never = "Out-of-scope text was never tested"
    if tested == "only on test rows":
        never = "No out-of-scope text helped to choose a threshold, since only your test rows have any"
    said = f"{never}: if some real texts belong to no class, fewer answers will be right than on held-out rows."
    if "other" not in reader_of(task).own_options:
        return [said]
    return [
        f"{said} To test it, give fit a sample of real traffic as {option('dev')}, and name the label of its "
        f"out-of-scope rows with {option('other')}."
    ]


def _checked_rows(found: Declining) -> str:
    return counted(found.checked.rows, found.checked_on.removesuffix("s"))
