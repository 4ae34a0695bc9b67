"""What a results folder may hold, and which part of it each command writes."""

from dataclasses import replace

from ...training.outcome import RECORD, TABLES
from ...user_folders.manifest import Layout
from .results import INSPECTIONS, PAGE, overlap_file, tested_file

_ANY_TRIAL = "[0-9a-f]" * 16
_OF_TRIALS = ("study.json", INSPECTIONS, tested_file("*"), overlap_file("*"))
_OF_A_REPORT = (PAGE, "summary.json", "metrics.json", "table.md", "table.csv", "table.tex")
_OF_A_FIT = ("winner.json", "errors.csv", "suspect-labels.csv")
CLASSES = "classes-used.csv"  # only a fit with no labels writes this, so it is known by the manifest alone

RESULTS = Layout(
    holds="results",
    marker="trials/study.json",
    names=(
        *(f"trials/{name}" for name in _OF_TRIALS),
        *(f"trials/{_ANY_TRIAL}/{name}" for name in (RECORD, *TABLES)),
        *_OF_A_REPORT,
        *("plots/accuracy.json", "plots/curves.json", "fit.json"),
    ),
    newer_names=_OF_A_FIT,
    quoting=(PAGE, *_OF_A_FIT, "trials/", "imported/", "earlier/"),
)
STUDY = replace(RESULTS, only=("trials", "plots", *_OF_A_REPORT))
TRIALS = replace(RESULTS, only=("trials",), starts_manifest=False)
REPORT = replace(RESULTS, only=("plots", *_OF_A_REPORT), starts_manifest=False)
PAGE_ALONE = replace(RESULTS, only=(PAGE,), starts_manifest=False)
