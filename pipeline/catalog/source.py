"""A published file, pinned by its content."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    name: str
    urls: tuple[str, ...]
    sha256: str
    # If set, `sha256` pins this member of the zip, so that a repacked zip passes too.
    member: str | None = None
