"""The DVC stages. Each runs as `python -m stages.NAME` in a workspace."""
