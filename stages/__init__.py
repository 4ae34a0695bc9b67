"""The DVC stages. Each runs as `sentlab stage NAME` in a workspace."""
