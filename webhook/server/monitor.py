"""The monitor's metrics and probes, over plain HTTP."""

import socket
import threading
from http.server import ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

from prometheus_client import MetricsHandler

from webhook.monitor.rounds import Monitor

_REQUEST_SECONDS = 10


def listen(monitor: Monitor, host: str, port: int) -> None:
    """Answers from a thread. Raises OSError."""

    class Handler(MetricsHandler):
        registry = monitor.metrics.registry
        timeout = _REQUEST_SECONDS

        def do_GET(self) -> None:  # noqa: N802 (the library's name)
            match urlsplit(self.path).path:
                case "/metrics":
                    super().do_GET()
                case "/healthz":
                    self._answer(*(503, "its rounds have stopped") if monitor.is_hung else (200, "ok"))
                case "/readyz":
                    self._answer(*(200, "ok") if monitor.is_ready else (503, "it is still reading the cluster"))
                case _:
                    self._answer(404, "no such path; GET /metrics, /healthz or /readyz")

        def _answer(self, status: int, line: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{line}\n".encode())

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, *_: Any) -> None:
            """A client that hangs up is no news, and a traceback would break the log's format."""

    threading.Thread(target=Server((host, port), Handler).serve_forever, name="http", daemon=True).start()
