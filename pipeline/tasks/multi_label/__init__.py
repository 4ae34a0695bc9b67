"""Any number of labels for a text."""

from ...portable.tasks import Emits, register_task

register_task("multi-label", title="several labels", model="a model of several labels", emits=Emits.FLAGS)
