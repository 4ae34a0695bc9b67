"""The studies that are published, and their summaries, which are kept here without any corpus text."""

from pathlib import Path

from sentlab.pipeline.analysis.arms import arms_on
from sentlab.pipeline.analysis.diagnostics import diagnose
from sentlab.pipeline.analysis.summary import summarise
from sentlab.pipeline.errors import SentlabError
from sentlab.pipeline.storage import Json, read_json, write_json
from sentlab.pipeline.studies.results import Results
from sentlab.pipeline.training.outcome import BUT, NEGATED_NEGATIVE, NEGATED_POSITIVE

SUMMARIES = Path(__file__).with_name("summaries")
OF_PAPERS = ("sst2", "kim-spacy", "kim", "kim-rivals", "socher")
_OF_CAUSES = ("attribution", "levers", "vectors", "sequence", "trees")
COMMANDS = {name: f"sentlab tune --grid {name}" for name in (*OF_PAPERS, *_OF_CAUSES)}
COMMANDS["kim-spacy"] = "sentlab tune --grid kim --vectors spacy:en_core_web_lg"
PROBES = {NEGATED_POSITIVE: "Negated positive", NEGATED_NEGATIVE: "Negated negative", BUT: "X but Y"}
_OF_A_ROW = ("corpus", "arm", "seeds", "metrics", "published", "trained_on", "settings")
_OF_A_PAIR = ("corpus", "a", "b", "difference", "low", "high", "p_alone")


def keep(results: Results) -> None:
    study = results.study
    command = (study.command or "").replace("dvc repro  # with grid:", "sentlab tune --grid")
    name = next((name for name in COMMANDS if COMMANDS[name] == command), None)
    if name is None or study.failures:
        raise SentlabError(f"{results.folder} is not a whole run of a command in docs/results.md; run one as it is")
    summary = summarise(results)
    diagnosed = [diagnose(arm) for corpus in study.corpora for arm in arms_on(results, corpus)]
    kept = {
        **{key: summary[key] for key in ("description", "git_commit", "machines", "vectors")},
        "corpora": list(study.corpora),
        "trials": len(results.outcomes),
        "seconds": sum(outcome.record["seconds"] for outcome in results.outcomes.values()),
        "rows": [
            {key: row[key] for key in _OF_A_ROW} | {"probes": {probe: found.get(probe) for probe in PROBES}}
            for row, found in zip(summary["rows"], diagnosed, strict=True)
            if row["trained_on"]
        ],
        "pairs": [{key: pair[key] for key in _OF_A_PAIR} for pair in summary["pairs"]],
        **{key: summary[key] for key in ("attribution", "selection")},
    }
    write_json(SUMMARIES / f"{name}.json", kept)


def load_summaries() -> dict[str, Json]:
    return {name: read_json(SUMMARIES / f"{name}.json") for name in COMMANDS}
