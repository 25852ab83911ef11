"""A real `gangcheck serve`, on loopback."""

import contextlib
import http.client
import json
import os
import signal
import socket
import ssl
import subprocess
import tempfile
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.tools import GANGCHECK, eventually, free_port, run


def make_certificates(folder, *hosts):
    run(GANGCHECK, "certs", folder, *(f"--host={host}" for host in hosts))
    return ["--cert", folder / "tls.crt", "--key", folder / "tls.key"]


def children(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


class Server:
    def __init__(self, *arguments, command=(GANGCHECK, "serve"), ca=None, **options):
        self.port = free_port()
        self.tls = ssl.create_default_context(cafile=ca)
        if ca is None:
            self.tls.check_hostname, self.tls.verify_mode = False, ssl.CERT_NONE
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)
        listen = ["--host=127.0.0.1", f"--port={self.port}"]
        self.process = subprocess.Popen(
            list(map(str, [*command, *arguments, *listen])),
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
            **options,
        )

    def __enter__(self):
        try:
            eventually(lambda: self.process.poll() is not None or self.get("/healthz")[0] == 200)
            assert self.process.poll() is None, self.log()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, error, *_):
        self.kill()
        if error:
            print(self.log()[-3000:])
        self._log.close()

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def log(self):
        return os.pread(self._log.fileno(), 1 << 26, 0).decode()

    def connect(self):
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=30)

    def socket(self):
        return self.tls.wrap_socket(socket.create_connection(("127.0.0.1", self.port), 30), server_hostname="127.0.0.1")

    def request(self, method, path, body=None, headers=None):
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def get(self, path):
        return self.request("GET", path)

    def post(self, path, body):
        return self.request("POST", path, body, {"Content-Type": "application/json"})

    def review(self, path, body):
        status, text = self.post(path, body)
        assert status == 200, text
        return json.loads(text)["response"]

    def is_ready(self):
        return self.get("/readyz")[0] == 200

    def certificate(self):
        return ssl.get_server_certificate(("127.0.0.1", self.port))

    def metric(self, name, **labels):
        samples = [
            each for family in text_string_to_metric_families(self.get("/metrics")[1]) for each in family.samples
        ]
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    def worker(self):
        return children(self.process.pid)[0]
