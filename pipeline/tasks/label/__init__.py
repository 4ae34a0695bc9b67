"""One label for a text or a pair of texts."""

from ...portable.tasks import Emits, register_task

register_task("label", title="one label a text", model="a classifier", emits=Emits.CLASSES, reads_pairs=True)
