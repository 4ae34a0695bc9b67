"""Several labels."""
