"""The papers' claims, each as a gap between two arms, and what became of them."""

from typing import NamedTuple

from benchmarks.results.studies import KeptSummary
from sentlab.pipeline.analysis.intervals import ALPHA, holm

HOLDS, SMALLER, NOISE, FAILS = VERDICTS = "Holds", "Holds, but smaller", "Inside the noise", "Not reproduced"


class Claim(NamedTuple):
    words: str
    studies: tuple[str, ...]
    better: str
    worse: str


_KIM = ("kim-spacy", "kim")
CLAIMS = (
    Claim("Pretrained vectors beat random ones (Kim)", _KIM, "cnn-non-static", "cnn-rand"),
    Claim("Even frozen, they beat tuned random ones (Kim)", _KIM, "cnn-static", "cnn-rand"),
    Claim("Tuning them helps further (Kim)", _KIM, "cnn-non-static", "cnn-static"),
    Claim("A second channel helps on some corpora (Kim)", _KIM, "cnn-multichannel", "cnn-non-static"),
    Claim("The CNN beats NBSVM (Kim)", _KIM, "cnn-non-static", "nbsvm"),
    Claim("The CNN beats the RNTN (Kim)", ("sst2",), "cnn-non-static", "rntn"),
    Claim(
        "More widths and maps make a better CNN (Kim)",
        ("levers",),
        "capacity+three-widths+many-maps",
        "capacity+one-width+few-maps",
    ),
    Claim("The RNTN beats the plain recursive net (Socher)", ("socher",), "rntn", "tree-rnn"),
    Claim("It does so at an equal number of parameters", ("levers",), "recursive+tensor+nodes", "tree-rnn-wide"),
    Claim("The RNTN beats the MV-RNN (Socher)", ("socher",), "rntn", "mv-rnn"),
    Claim("The RNTN beats bigram naive Bayes (Socher)", ("socher",), "rntn", "binb"),
    Claim("The RNTN beats averaged vectors (Socher)", ("socher",), "rntn", "vecavg"),
    Claim("The Tree-LSTM beats the RNTN (Tai)", ("socher",), "tree-lstm", "rntn"),
    Claim("The DCNN beats Max-TDNN (Kalchbrenner)", ("kim-rivals",), "dcnn", "max-tdnn"),
    Claim("Paragraph vectors beat the DCNN (Kim's table)", ("kim-rivals",), "paragraph-vec", "dcnn"),
)


class Gap(NamedTuple):
    """The claim's better arm minus its worse, on one corpus."""

    mean: float
    low: float
    high: float
    p: float
    published: float | None

    @property
    def is_exception(self) -> bool:
        """Return whether the paper's own table goes against its claim here. If so, we try to reproduce the table."""
        return self.published is not None and self.published < 0

    @property
    def verdict(self) -> str:
        sign = -1 if self.is_exception else 1
        clear, reach = self.p < ALPHA, max(sign * self.low, sign * self.high)
        too_small = self.published is not None and sign * self.published > reach
        if clear and sign * self.mean > 0:
            return SMALLER if too_small else HOLDS
        return FAILS if clear or too_small else NOISE


def gaps(claim: Claim, summary: KeptSummary) -> dict[str, Gap]:
    """Return a claim's gap on each corpus. If the papers give a gap on some corpora, the others are left out."""
    published = {(row.corpus, row.arm): row.published_score("accuracy") for row in summary.rows}
    found = {}
    for pair in (pair for pair in summary.pairs if {pair.a, pair.b} == {claim.better, claim.worse}):
        sign = 1 if pair.a == claim.better else -1
        better, worse = (published[pair.corpus, arm] for arm in (claim.better, claim.worse))
        theirs = better - worse if better and worse else None
        low, high = sorted((sign * pair.low, sign * pair.high))
        found[pair.corpus] = Gap(sign * pair.difference, low, high, pair.p_alone, theirs)
    found = {corpus: gap for corpus, gap in found.items() if gap.published is not None} or found
    corrected = holm([gap.p for gap in found.values()])
    return {corpus: gap._replace(p=p) for (corpus, gap), p in zip(found.items(), corrected, strict=True)}
