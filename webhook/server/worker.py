"""gunicorn's asgi worker, with what it lacks: deadlines for slow clients, a drain, and a short way for reviews."""

import asyncio
from time import monotonic
from typing import Any

import uvloop
from gunicorn.asgi.protocol import ASGIProtocol
from gunicorn.workers.gasgi import ASGIWorker

from webhook.server.fastpath import mode_of

REQUEST_SECONDS = 15  # for the handshake, and again for each whole request; the API server waits 30 s at most
_SWEEP_SECONDS = 0.5
_PARSER_TAIL_BYTES = 64 * 1024  # the C parser drops what follows a request by more than this
_BACKLOG_BYTES = 256 * 1024


class _Connection(ASGIProtocol):  # type: ignore[misc]  # gunicorn has no types
    def connection_made(self, transport: Any) -> None:
        self._backlog = bytearray()  # has arrived, and waits for the parser to be done with an earlier request
        super().connection_made(transport)
        self.worker.connections.add(self)
        # `req_count` is the request that gunicorn awaits, and this the last one of which a byte has come.
        self._begun, self._since = 0, monotonic()

    def data_received(self, data: bytes) -> None:
        if self._backlog or len(data) > _PARSER_TAIL_BYTES or self._callback_parser.is_complete:
            self._backlog += data
            self._parse_backlog()
        else:
            self._note_begin()
            super().data_received(data)

    def _note_begin(self) -> None:
        if self._begun < self.req_count:
            self._begun, self._since = self.req_count, monotonic()

    def _parse_backlog(self) -> None:
        while self._backlog and not self._callback_parser.is_complete and not self._closed:
            part = bytes(self._backlog[:_PARSER_TAIL_BYTES])
            del self._backlog[:_PARSER_TAIL_BYTES]
            self._note_begin()
            super().data_received(part)
        if len(self._backlog) > _BACKLOG_BYTES:
            self._pause_reading()
        else:
            self._maybe_resume_reading()

    def _resume_reading(self) -> None:
        if len(self._backlog) <= _BACKLOG_BYTES:
            super()._resume_reading()

    def connection_lost(self, error: Exception | None) -> None:
        self.worker.connections.discard(self)
        super().connection_lost(error)
        # gunicorn's cycles would hold the TLS buffers, about 100 kB, until a full garbage collection.
        self._task.add_done_callback(lambda _: self.__dict__.clear())

    async def _serve_http_request(self, request: Any, sockname: Any, peername: Any) -> bool:
        """Whether the connection stays open.

        This runs in the connection's own task, so that the parser is reset in the step that answers. gunicorn starts
        a second task, and cuts off a large request that arrives before the first one wakes.
        """
        self._note_begin()
        if self._backlog:
            self._parse_backlog()
        mode = mode_of(request.method, request.path, request.headers_bytes)
        if mode is None:
            stays_open = bool(await self._handle_http_request(request, sockname, peername))
            await self._discard_body()
            return stays_open
        server, receive = self.worker.app, self._body_receiver.receive
        response = await server.fast_path.answer(mode, None if request.chunked else request.content_length, receive)
        # In a drain, closing sends the API server to another replica while this one still answers.
        closes = super()._will_close(request, response.is_early or server.service.is_draining)
        self._send_response_start(response.status, response.headers, request, closes)
        self._send_body(response.body)
        if response.is_early:
            await self._discard_body()
        elif self._flow_control.write_paused:
            await self._flow_control.drain()
        return not closes

    def _will_close(self, request: Any, must_close: bool) -> bool:
        """gunicorn asks this for the other routes, which read no body."""
        return bool(super()._will_close(request, must_close or request.chunked or request.content_length))

    async def _discard_body(self) -> None:
        """Closing on unread data would reset the connection before the client reads its answer."""
        receiver = self._body_receiver
        receiver.expect_continue = False
        while not receiver._complete and (await receiver.receive()).get("more_body"):
            pass

    def _arm_keepalive_timer(self) -> None:
        """gunicorn is about to await a request. The sweep closes idle connections, without a timer for each."""
        if self._backlog:
            self._parse_backlog()

    def sweep(self, now: float, closing: bool) -> None:
        is_idle = self.req_count > 1 and self._begun < self.req_count and self._current_request is None
        allowed = self.cfg.keepalive if is_idle else REQUEST_SECONDS
        if closing and (self._current_request is None or self.transport.is_closing()):
            allowed = _SWEEP_SECONDS
        if now - self._since > allowed:
            self.transport.abort()


class _Loop(uvloop.Loop):
    """gunicorn has no setting for the protocol or the handshake timeout, so they go in here."""

    worker: "Worker"

    async def create_server(self, _: Any, *args: Any, **options: Any) -> Any:  # type: ignore[override]  # one caller
        return await super().create_server(
            lambda: _Connection(self.worker),
            *args,
            **options,
            backlog=self.worker.cfg.backlog,
            ssl_handshake_timeout=REQUEST_SECONDS,
        )


class Worker(ASGIWorker):  # type: ignore[misc]  # gunicorn has no types
    alive: bool

    def _setup_event_loop(self) -> None:
        # gunicorn records on the class it is asked through that its C parser exists, but looks on the base class.
        ASGIProtocol._check_h1c_protocol_available()
        self.connections: set[_Connection] = set()
        self.loop = _Loop()
        self.loop.worker = self
        asyncio.set_event_loop(self.loop)
        self.loop.call_soon(self._sweep)

    def _sweep(self) -> None:
        now = monotonic()
        for connection in list(self.connections):
            connection.sweep(now, closing=not self.alive)
        self.loop.call_later(_SWEEP_SECONDS, self._sweep)

    def handle_exit_signal(self) -> None:
        """Endpoints take a while to drop a pod, so keep answering for that long."""
        self.app.service.is_draining = True
        self.loop.call_later(self.app.shutdown_delay, super().handle_exit_signal)
