"""The synthetic rows, under the names that some tests still import."""

from ..tasks.label.synthetic import RELATIONS, paired
from ..tasks.lm.synthetic import agreeing
from ..tasks.multi_label.synthetic import TOPICS, with_topics
from ..tasks.seq2seq.synthetic import translated
from ..tasks.tags.synthetic import TAGS, tagged

__all__ = ["RELATIONS", "TAGS", "TOPICS", "agreeing", "paired", "tagged", "translated", "with_topics"]
