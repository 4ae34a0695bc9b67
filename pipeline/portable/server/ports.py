"""Take a port, or say why not."""

import os
import socket
from contextlib import suppress

from ..errors import SentlabError


def listen(host: str, port: int, flags: str) -> socket.socket:
    """Return a socket that listens on this address. If that fails, the error names `flags` as the way to change it."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OverflowError:
        raise SentlabError(f"there is no port {port}; choose one up to 65535 with {flags}") from None
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise SentlabError(f"cannot listen on {host}:{port}: {cause}; choose another with {flags}") from None


def first_free_port(host: str, start: int, flags: str) -> int:
    """Return the first port from `start` on that is free. If a hundred are not, raise as `listen` does."""
    for port in range(start, start + 100):
        with suppress(OSError), socket.create_server((host, port)):
            return port
    with listen(host, start, flags):
        return start
