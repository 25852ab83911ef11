"""Runs the application on gunicorn."""

import gc
import logging.config
import os
import sys
from collections.abc import Callable
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from webhook.server import logs
from webhook.server.fastpath import FastPath
from webhook.server.other_routes import OtherRoutes
from webhook.server.service import Service
from webhook.server.tls import Tls
from webhook.server.worker import REQUEST_SECONDS, Worker

# The API server keeps an idle connection for 90 s, and does not retry on one that we closed first.
_IDLE_SECONDS = 125


class _Logger(Logger):  # type: ignore[misc]  # gunicorn has no types
    def setup(self, cfg: Any) -> None:
        """gunicorn's own setting for this would switch the access log on."""
        super().setup(cfg)
        logging.config.dictConfig(logs.CONFIGURATION)


class WebhookServer(BaseApplication):  # type: ignore[misc]  # gunicorn has no types
    def __init__(
        self,
        service: Service,
        tls: Tls,
        address: tuple[str, int],
        shutdown_delay: float,
        jobs: list[Callable[[], None]],
    ) -> None:
        self.service = service
        self.shutdown_delay = shutdown_delay
        self._tls = tls
        self._address = address
        self._jobs = jobs
        super().__init__()

    def load_config(self) -> None:
        host, port = self._address
        settings = {
            "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            "worker_class": Worker,
            "workers": 1,
            "logger_class": _Logger,
            "asgi_lifespan": "off",
            "http_parser": "auto",  # in C, where the `fast` extra is installed
            "asgi_disconnect_grace_period": 0,
            "keepalive": _IDLE_SECONDS,
            "graceful_timeout": int(self.shutdown_delay) + REQUEST_SECONDS,
            # gunicorn turns TLS on only for a file that exists; the hook supplies the real thing.
            "certfile": os.devnull,
            "ssl_context": lambda _config, _default: self._tls.listener,
            "control_socket_disable": True,
            "forwarded_allow_ips": "",
        }
        for name, value in settings.items():
            self.cfg.set(name, value)

    def load(self) -> OtherRoutes:
        """Runs in the worker: threads do not survive a fork."""
        self._tls.restore()
        self.fast_path, application = FastPath(self.service), OtherRoutes(self.service)
        for start in self._jobs:
            start()
        # The event loop gets the interpreter back sooner from a thread that is busy with a long list.
        sys.setswitchinterval(0.0005)
        gc.enable()
        gc.freeze()
        gc.set_threshold(20_000, 20, 50)
        return application
