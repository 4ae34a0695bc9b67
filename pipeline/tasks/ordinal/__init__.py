"""One of several ordered classes, such as a rating of 1 to 5 stars, for a text or a pair of texts."""

from ...portable.tasks import Emits, register_task

register_task("ordinal", title="ordered classes", model="a rating model", emits=Emits.CLASSES, reads_pairs=True)
