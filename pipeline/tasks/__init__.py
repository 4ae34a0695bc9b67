"""One folder for each task. The core loads a task's parts by name, through `portable/tasks.py`."""
