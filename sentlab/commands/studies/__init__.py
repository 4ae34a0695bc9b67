"""The commands that run studies and read their results."""
