"""A text for a text, such as its translation."""

from ...portable.tasks import Emits, register_task

register_task("seq2seq", title="sequence-to-sequence", model="a sequence-to-sequence model", emits=Emits.TEXT)
