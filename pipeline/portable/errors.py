"""The kind of error that a user can cure."""


class SentlabError(Exception):
    """The message names the cause and the cure, in a line or two."""
