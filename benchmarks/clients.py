"""Clients for a server on this machine, light enough to leave it the processor."""

import asyncio
import json
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle

import psutil

CLIENTS = 16


@dataclass
class Traffic:
    waits: list[float] = field(default_factory=list)
    errors: int = 0


@dataclass(frozen=True)
class Server:
    process: psutil.Popen
    port: int

    @property
    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def under_load(self, texts: list[str], seconds: float, clients: int = CLIENTS, beside: object = None) -> Traffic:
        """Send one text at a time from each client. One more client sends the body `beside` again and again."""
        traffic, bodies = Traffic(), cycle([json.dumps({"text": text}).encode() for text in texts])

        async def all_at_once() -> None:
            end = time.perf_counter() + seconds
            large = cycle([json.dumps(beside).encode()])
            other = asyncio.create_task(self._client(large, end, Traffic())) if beside else None
            await asyncio.gather(*(self._client(bodies, end, traffic) for _ in range(clients)))
            if other:
                other.cancel()

        asyncio.run(all_at_once())
        return traffic

    async def _client(self, bodies: Iterator[bytes], end: float, traffic: Traffic) -> None:
        writer = None
        while (started := time.perf_counter()) < end:
            body = next(bodies)
            try:
                if writer is None:
                    reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
                writer.write(
                    b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
                )
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            except (OSError, asyncio.IncompleteReadError):
                head = b"connection: close"
            traffic.waits.append(time.perf_counter() - started)
            traffic.errors += head[9:12] != b"200"
            if writer and b"connection: close" in head:
                writer.close()
                writer = None


@contextmanager
def serving(process: psutil.Popen) -> Iterator[Server]:
    """Wait for a server that was started with `stdout=PIPE` to name its port, and end it afterwards."""
    try:
        if not (found := re.search(r"127.0.0.1:(\d+)", process.stdout.readline())):
            raise subprocess.CalledProcessError(process.wait(), process.args)
        yield Server(process, int(found[1]))
    finally:
        process.kill()
        process.communicate()


def largest_requests(texts: list[str]) -> dict[str, object]:
    """Return bodies of nearly a megabyte, which are as much work as a request may be."""
    run = " ".join(text for text in texts if text.isascii() and text.isprintable() and '"' not in text) * 20
    many, long = ([run[n * size : (n + 1) * size] for n in range(950_000 // size)] for size in (950, 50_000))
    return {"1,000 texts, explained": {"texts": many, "explain": True}, "19 of the longest texts": {"texts": long}}
