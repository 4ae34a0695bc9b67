"""A number for a text or a pair of texts."""

from ...portable.tasks import Emits, register_task

register_task("number", title="a number for each text", model="a regressor", emits=Emits.VALUES, reads_pairs=True)
