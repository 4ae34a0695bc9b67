"""The server and its page, for a saved model or a bundle."""
