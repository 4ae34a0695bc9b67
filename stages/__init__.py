"""The DVC stages. Each runs as `python -m sentlab.stages.NAME` in a workspace."""
