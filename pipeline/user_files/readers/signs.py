"""What may show that a file is being read for the wrong task, so that a message can point to the right one."""

from enum import Enum, auto

from ...messages import option


class Sign(Enum):
    BARE_TEXTS = auto()
    SEVERAL_LABELS = auto()
    NUMBERS = auto()
    SPANS = auto()

    @property
    def task_option(self) -> str:
        from .base import all_readers  # which imports the modules that word these messages

        return " or ".join(option("task", reader.task) for reader in all_readers() if self in reader.suits)
