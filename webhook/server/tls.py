"""The certificate in use, replaceable while serving."""

import logging
import os
import ssl
import tempfile
import time
from contextlib import suppress
from typing import Any

from webhook.pki.certificates import issue, read_bundle
from webhook.server.service import Service

log = logging.getLogger("gangcheck")

_LARGEST_PAIR = 1024 * 1024


class BadPairError(ValueError):
    pass


def _context_for(pair: bytes) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.set_alpn_protocols(["http/1.1"])
    # OpenSSL reads only files. This one is private, and gone at once.
    with tempfile.NamedTemporaryFile() as file:
        file.write(pair)
        file.flush()
        try:
            context.load_cert_chain(file.name, password=b"")
        except ssl.SSLError as error:
            cause = (
                "the key is not the certificate's"
                if error.reason == "KEY_VALUES_MISMATCH"
                else "they are not a complete, unencrypted PEM pair"
            )
            raise BadPairError(cause) from None
    return context


class Tls:
    """Made before the worker is forked, so that a worker's replacement starts with the last good pair."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._saved = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        self._pair = b""
        # Until there is a trusted certificate, probes still need a handshake.
        stand_in = issue(["localhost"], time.time())
        self.listener = self._current = _context_for(stand_in.leaf.pem + stand_in.key)
        self.listener.sni_callback = self._choose
        service.awaits_certificate = True

    def _choose(self, connection: Any, *_: object) -> None:
        # A whole new context each time: loading into the live one is neither atomic nor able to change key type.
        connection.context = self._current

    def use(self, pair: bytes) -> None:
        """Serve this certificate chain and key, both in PEM. Raises BadPairError, and then changes nothing."""
        if pair == self._pair:
            return
        context, chain = _context_for(pair), read_bundle(pair)
        if not chain or not chain[0].not_before - 60 <= time.time() < chain[0].not_after:
            raise BadPairError("the certificate has expired, or is not valid yet")
        os.pwrite(self._saved.fileno(), pair + b"\0", 0)
        self._current, self._pair = context, pair
        self._service.metrics.certificate_expiry.set(chain[0].not_after)
        self._service.awaits_certificate = False
        log.info("serving a certificate", extra={"fields": {"expires": int(chain[0].not_after)}})

    def restore(self) -> None:
        saved = os.pread(self._saved.fileno(), _LARGEST_PAIR, 0).partition(b"\0")[0]
        if saved and saved != self._pair:
            with suppress(BadPairError):  # it has expired since, and the upkeep reports that
                self.use(saved)
