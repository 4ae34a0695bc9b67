"""The kind of error that a user can cure."""


class SentlabError(Exception):
    """An error that you can cure. Its message names the cause and the cure, in a line or two."""
