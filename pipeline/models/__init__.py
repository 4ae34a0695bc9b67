"""The contract that models keep, the registry, and a folder for each family of models."""
