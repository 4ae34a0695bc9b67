"""Who may use the server: by the name that they call it, and by a token."""

import ipaddress
from collections.abc import Sequence
from contextlib import suppress
from hmac import compare_digest
from urllib.parse import urlsplit

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Unauthorized

from ..errors import SentlabError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _name_in(address: str) -> str | None:
    """Return the host of an address, without its port or brackets."""
    with suppress(ValueError):
        return str(ipaddress.ip_address(address))
    with suppress(ValueError):
        return urlsplit(address if "//" in address else f"//{address}").hostname
    return None


class Guard:
    def __init__(self, host: str, allowed: Sequence[str], token: str | None) -> None:
        if token is not None and not (token.isascii() and token.isprintable() and token and " " not in token):
            raise SentlabError("the token is empty, or has spaces or letters that a header cannot hold; choose another")
        self.token = token
        # Without this, any web page could reach a loopback server, under a name of its own that it points here.
        takes_any = "*" in allowed or not (allowed or is_loopback(host))
        self.names = None if takes_any else {_name_in(name) for name in (*_LOOPBACK, host, *allowed)} - {None}

    def check(self) -> None:
        if request.path == "/health":  # a prober calls by address, and has no token
            return
        called = request.environ.get("HTTP_HOST", "localhost")
        if self.names is not None and called not in self.names and _name_in(called) not in self.names:
            raise BadRequest(
                f"this server does not answer to {called[:100]!r}; start it with --allow-host and that name"
            )
        if self.token and not compare_digest(self._token_given().encode(), self.token.encode()):
            raise Unauthorized(
                "the token is missing or wrong; send `Authorization: Bearer TOKEN`, or give it as the password",
                www_authenticate=WWWAuthenticate("basic", {"realm": "Give any name, and the token as the password"}),
            )

    @staticmethod
    def _token_given() -> str:
        scheme, _, rest = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return rest.strip()
        return (request.authorization and request.authorization.password) or ""
