"""The kinds of file that hold tags. Where `wanted.task` is set it is this task, and less proof is needed."""
