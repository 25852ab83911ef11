"""A stand-in for the API server, on loopback. A real one would take both cores at these sizes."""

import contextlib
import json
import multiprocessing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.fronts import save

processes = multiprocessing.get_context("fork")


class Handler(BaseHTTPRequestHandler):
    """A subclass has `answer(path, query)`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.answer(url.path, dict(parse_qsl(url.query)))
            self.send("")

    def send(self, text):
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())

    def send_page(self, query, items, as_json):
        first = int(query.get("continue", 0))
        last = first + int(query["limit"])
        metadata = json.dumps({"resourceVersion": "1", "continue": str(last) if last < len(items) else ""})
        self.send(f'{{"metadata": {metadata}, "items": [{",".join(map(as_json, items[first:last]))}]}}')


@contextlib.contextmanager
def serving(folder, handler, **state):
    """Gives a kubeconfig. The handler finds `state` on its server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as api:
        vars(api).update(state)
        process = processes.Process(target=api.serve_forever)
        process.start()
    settings = {
        "current-context": "bench",
        "contexts": [{"name": "bench", "context": {"cluster": "bench"}}],
        "clusters": [{"name": "bench", "cluster": {"server": f"http://127.0.0.1:{api.server_port}"}}],
    }
    try:
        yield save(folder / "kubeconfig", settings)
    finally:
        process.kill()
