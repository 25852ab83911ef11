"""The kubernetes client, used by path and with raw JSON: its models would cost more than the rules do."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import msgspec
import urllib3
from kubernetes import client

from webhook import __version__
from webhook.cluster.connection import connect
from webhook.cluster.kubeconfig import KubeconfigError
from webhook.core.base.shapes import Json
from webhook.core.base.text import clip, printable
from webhook.core.k8s.names import plural_of
from webhook.errors import CommandError

LIST_SECONDS = 60
_CONNECT_SECONDS = 5
_CALL_SECONDS = 15
_MOST_RETRIES = 10
_PAGE = 250
_WATCH_SECONDS = 15
_JSON = "application/json"
_METADATA = _JSON + ";g=meta.k8s.io;v=v1;as=PartialObjectMetadata"

Query = dict[str, str | int]


class ApiError(CommandError):
    """`status` is 0 where the API server did not answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(printable(clip(message, 300)))
        self.status = status


class _Page(msgspec.Struct):
    metadata: Json
    items: list[msgspec.Raw] | None = None


class _Change(msgspec.Struct, gc=False):
    type: str
    object: msgspec.Raw


def collection(api_version: str, kind: str, namespace: str | None = None) -> str:
    root = "/api" if "/" not in api_version else "/apis"
    return f"{root}/{api_version}{f'/namespaces/{namespace}' if namespace else ''}/{plural_of(kind)}"


class Api:
    def __init__(self, kubeconfig: str | None = None, context: str | None = None) -> None:
        """As kubectl: the kubeconfig where there is one, else the pod's service account. Raises ApiError."""
        try:
            self._client, self.namespace = connect(kubeconfig, context)
        except KubeconfigError as error:
            raise ApiError(0, f"no cluster to talk to: {error}") from None
        self._client.user_agent = f"gangcheck/{__version__}"

    @contextmanager
    def _exchange(
        self, method: str, path: str, query: Query, body: Any, headers: dict[str, str], seconds: int
    ) -> Iterator[Any]:
        def send() -> Any:
            request = self._client.param_serialize(
                method,
                path,
                query_params=list(query.items()),
                header_params=headers,
                body=body,
                auth_settings=["BearerToken"],
            )
            return self._client.call_api(*request, _request_timeout=(min(_CONNECT_SECONDS, seconds), seconds)).response

        try:
            with closing(_when_let_in(send, seconds)) as response:
                if response.status >= 300:
                    raise ApiError(response.status, f"{method} {path}: {_cause(response)}")
                yield response
        except KubeconfigError as error:
            raise ApiError(0, f"cannot log in any more: {error}") from None
        except RecursionError:
            raise ApiError(0, f"{method} {path}: an object nests too deep to be read") from None
        except (urllib3.exceptions.HTTPError, client.ApiException, OSError, msgspec.DecodeError) as error:
            raise ApiError(0, f"no answer from the API server: {error}") from None

    def call(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Query | None = None,
        content_type: str = _JSON,
        seconds: int = _CALL_SECONDS,
    ) -> Json:
        headers = {"Accept": _JSON} | ({"Content-Type": content_type} if body is not None else {})
        with self._exchange(method, path, query or {}, body, headers, seconds) as response:
            return msgspec.json.decode(response.data, type=Json)

    def find(self, path: str) -> Json | None:
        try:
            return self.call("GET", path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def list(
        self,
        path: str,
        take: Callable[[msgspec.Raw], None],
        query: Query | None = None,
        *,
        only_metadata: bool = False,
        seconds: int = LIST_SECONDS,
    ) -> str:
        """Hand over each item, page by page, and return the version to watch from. An item may come twice."""
        paging: Query = {"limit": _PAGE}
        headers = {"Accept": _METADATA + "List" if only_metadata else _JSON}
        restarts = 0
        while True:
            try:
                with self._exchange("GET", path, (query or {}) | paging, None, headers, seconds) as response:
                    page = msgspec.json.decode(response.data, type=_Page)
            except ApiError as error:
                restarts += 1
                if error.status != 410 or restarts > 3:
                    raise
                paging = {"limit": _PAGE}  # the snapshot behind the pages was compacted away
                continue
            for item in page.items or ():
                take(item)
            if not page.metadata.get("continue"):
                return str(page.metadata.get("resourceVersion", ""))
            paging["continue"] = page.metadata["continue"]

    def watch(
        self, path: str, version: str, query: Query, *, only_metadata: bool = False
    ) -> Iterator[tuple[str, msgspec.Raw]]:
        """Events until the server ends the watch. Silence past that time is an error."""
        query = query | {
            "watch": "true",
            "resourceVersion": version,
            "timeoutSeconds": _WATCH_SECONDS,
            "allowWatchBookmarks": "true",
        }
        headers = {"Accept": _METADATA if only_metadata else _JSON}
        with self._exchange("GET", path, query, None, headers, _WATCH_SECONDS + _CONNECT_SECONDS) as response:
            for line in response:
                change = msgspec.json.decode(line, type=_Change)
                if change.type == "ERROR":
                    status = msgspec.json.decode(change.object, type=Json)
                    raise ApiError(status.get("code", 0), status.get("message", ""))
                yield change.type, change.object


def _when_let_in(send: Callable[[], Any], seconds: int) -> Any:
    """Sends again after a 429, unless the wait that it asks for would end later than `seconds` from now."""
    deadline = time.monotonic() + seconds
    for _ in range(_MOST_RETRIES):
        response = send()
        if response.status != 429 or time.monotonic() + (wait := _retry_after(response)) > deadline:
            return response
        response.close()
        time.sleep(wait)
    return send()


def _retry_after(response: Any) -> float:
    with suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    return 1


def _cause(response: Any) -> str:
    try:
        return str(msgspec.json.decode(response.data, type=Json)["message"])
    except (msgspec.DecodeError, KeyError):
        return f"{response.status} {response.reason}"
