"""A tag for each word."""

from ...portable.tasks import Emits, register_task

register_task("tags", title="tags", model="a tagger", emits=Emits.TAGS)
