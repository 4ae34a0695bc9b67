"""What `fit` tries for one label."""

from ...fitting.shortlist import OneClassShortlist
from ...user_files.audit import is_imbalanced


class LabelShortlist(OneClassShortlist, task="label"):
    def usual_metric(self) -> str | None:
        return "macro_f1" if is_imbalanced(self.corpus) else None
