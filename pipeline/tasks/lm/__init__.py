"""Language modelling: the next word, given those before it."""

from ...portable.tasks import Emits, register_task

register_task("lm", title="language modelling", model="a language model", emits=Emits.NEXT_TOKEN)
