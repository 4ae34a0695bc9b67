"""A bundle's model card: its data, scores, limits and licences."""

import json
import re
import shlex
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..features.sources import LICENCES
from ..metrics.metric import METRICS
from ..report import wording
from ..saved_models.classifier import Classifier
from ..saved_models.contents import what_it_holds
from ..storage import write_text
from .base import Bundler, plain
from .checking import Cost, Match

_CELLS = {"text": "a text", "category": "a category", "number": 12.5, "date": "2024-12-31"}


def write_card(
    path: Path, classifier: Classifier, code: str, encoders: list[str], match: Match, cost: Cost | None
) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["plain"] = plain
    cut_at = [part.model.settings.max_pieces for part in classifier.parts if hasattr(part.model.settings, "max_pieces")]
    about = classifier.description
    row = json.dumps({column.name: _CELLS[column.kind] for column in classifier.inputs}, ensure_ascii=False)
    card = templates.get_template("card.md").render(
        about=about,
        inputs=classifier.inputs,
        row=row,
        quoted_row=shlex.quote(row),
        cuts_texts=classifier.cuts_texts,
        bundler=Bundler.of(classifier.task)(classifier),
        code=code,
        facts=METRICS,
        metrics=sorted(about["scores"], key=lambda metric: metric != about["metric"]),
        corpus=classifier.about["provenance"]["corpus"],
        holds=what_it_holds(classifier, in_a_bundle=True),
        encoders=list(map(_encoder, encoders)),
        pairs_cut_at=min(cut_at) if cut_at and classifier.paired else None,
        match=match,
        cost=cost,
        version=version("sentlab"),
        words=wording,
    )
    write_text(path, card)


def _encoder(source: str) -> dict[str, str | None]:
    name = source.partition("@")[0]
    if name.startswith((".", "/", "~")) or Path(name).is_dir():
        # Only the folder's own name, since the card is passed on.
        return {"name": Path(name).name, "licence": _licence_in(Path(name).expanduser() / "README.md"), "page": None}
    at_revision = "@".join(source.split("@")[:2]).removesuffix("@main")  # a prompt may follow
    return {"name": at_revision, "licence": LICENCES.get(name), "page": f"https://huggingface.co/{name}"}


def _licence_in(card: Path) -> str | None:
    found = card.is_file() and re.search(r"^license: *(\S+)", card.read_text("utf-8", "replace"), re.MULTILINE)
    return found[1] if found else None
