"""Run the app under waitress until a signal comes, and then finish the requests in progress."""

import logging
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from threading import Event, Thread
from typing import Any

from flask import Response
from waitress.channel import HTTPChannel
from waitress.server import create_server

from ..answers import Narrowing
from ..predictor import Predictor
from .app import THREADS, build_app
from .asking import MOST_BYTES
from .guards import is_loopback
from .ports import listen

# Docker kills a container ten seconds after it has asked it to stop.
_SECONDS_TO_FINISH, _SECONDS_TO_SEND = 8, 0.2
_STOPPING = b'{"error": "the server is stopping"}'


class _Connection(HTTPChannel):
    """Waitress's own would have its main loop spin while a request's thread is sending, at a third of the speed."""

    def writable(self) -> bool:
        # That thread wakes the loop when it is done.
        if not super().writable() or not self.outbuf_lock.acquire(blocking=False):
            return False
        self.outbuf_lock.release()
        return True


class _Counted:
    """A WSGI app that knows of its requests in progress, and takes no new ones once it is told to stop."""

    def __init__(self, app: Callable) -> None:
        self.app, self.stopping, self.in_progress = app, Event(), set[int]()

    def __call__(self, environ: dict[str, Any], start_response: Callable) -> Iterable[bytes]:
        self.in_progress.add(id(environ))
        try:
            app = Response(_STOPPING, 503, mimetype="application/json") if self.stopping.is_set() else self.app
            return app(environ, start_response)
        finally:
            self.in_progress.discard(id(environ))


def serve(
    model: Predictor,
    host: str,
    port: int,
    defaults: Narrowing | None = None,
    allowed_hosts: Sequence[str] = (),
    token: str | None = None,
) -> None:
    token = os.environ.get("SENTLAB_TOKEN") if token is None else token
    listener = listen(host.strip("[]"), port, "--host or --port")
    host, port = listener.getsockname()[:2]
    app = _Counted(build_app(model, host, defaults, allowed_hosts, token))
    # Kernels compile now, and not during the first request.
    row = {column.name: "ready" if column.kind == "text" else "" for column in model.inputs}
    model.explain(row or "ready", pair="ready" if model.paired else None)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server: Any = create_server(
        app,
        sockets=[listener],
        threads=THREADS,
        connection_limit=500,
        asyncore_use_poll=True,
        channel_request_lookahead=1,  # so that it notices a client that has gone
        # The app's own limit comes first, since it answers in JSON.
        max_request_body_size=20 * MOST_BYTES,
    )
    server.channel_class = _Connection
    # A small request needs the interpreter many times, and would wait this long each time for a large one.
    sys.setswitchinterval(0.001)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: app.stopping.set())
    Thread(target=server.run, daemon=True).start()
    if not (token or is_loopback(host)):
        print("warning: anyone who can reach this address may use the model; set SENTLAB_TOKEN", file=sys.stderr)
    url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    print(f"Serving {model.description['title']}, at {url} and POST /predict; Ctrl-C stops it.", flush=True)
    while not app.stopping.is_set():
        time.sleep(0.1)
    _finish(app)


def _finish(app: _Counted) -> None:
    deadline = time.monotonic() + _SECONDS_TO_FINISH
    while app.in_progress and time.monotonic() < deadline:
        time.sleep(0.05)
    time.sleep(_SECONDS_TO_SEND)
    if app.in_progress:
        print(
            f"warning: gave up on the requests that took over {_SECONDS_TO_FINISH} s more", file=sys.stderr, flush=True
        )
        os._exit(0)  # Python would wait for their threads
