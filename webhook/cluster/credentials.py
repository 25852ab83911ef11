"""Who a kubeconfig's user is to the API server.

The kubernetes client goes on anonymously where a way to log in fails, so those ways are followed here.
"""

import base64
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from kubernetes.config.kube_config import FileOrData

from webhook.cluster.kubeconfig import ChosenContext, Cluster, KubeconfigError, KubeconfigUser, Plugin
from webhook.core.base.shapes import Json
from webhook.core.base.text import quote

_EXPIRY_MARGIN_SECONDS = 10
_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"


class Credentials(NamedTuple):
    authorization: Callable[[], str] | None = None  # the header's present value; raises KubeconfigError
    certificate: str = ""  # a file, as is the key
    key: str = ""


class _CredentialStatus(msgspec.Struct, rename="camel"):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: datetime | None = None


class _ExecCredential(msgspec.Struct, rename="camel"):
    api_version: str
    status: _CredentialStatus


def _content(field: str, path: str, data: str = "") -> bytes:
    """Of a field that names a file, or of its twin that holds base64."""
    if path and data:
        raise KubeconfigError(f"both {field} and {field}-data are set")
    try:
        found = Path(path).read_bytes() if path else base64.b64decode(data)
    except OSError as error:
        raise KubeconfigError(f"{field} {path}: {error.strerror}") from None
    except ValueError:
        raise KubeconfigError(f"{field} is not a file's name, or {field}-data is not base64") from None
    if (path or data) and not found:
        raise KubeconfigError(f"{field} is empty")
    return found


def pem_file(field: str, path: str, data: str) -> str:
    """The client takes certificates and keys only from files."""
    pem = _content(field, path, data)
    return path or _as_file(pem)


def _as_file(pem: bytes) -> str:
    """Private to this user, and removed at exit. Empty for no content."""
    try:
        return FileOrData({"pem-data": pem}, "pem", base64_file_content=False).as_file() or ""
    except OSError as error:
        raise KubeconfigError(f"cannot write a temporary file: {error}") from None


def log_in(choice: ChosenContext) -> Credentials:
    """As in kubectl, a plugin runs only where nothing else is given. Raises KubeconfigError."""
    user = choice.user
    if user is None:
        return Credentials()
    if user.as_user or user.as_uid or user.as_groups or user.as_user_extra:
        raise KubeconfigError("impersonation (as, as-uid, as-groups, as-user-extra) is not supported")
    certificate = pem_file("client-certificate", user.client_certificate, user.client_certificate_data)
    key = pem_file("client-key", user.client_key, user.client_key_data) if certificate else ""
    credentials = Credentials(_authorization(user), certificate, key)
    if user.exec and not any(credentials):
        credentials = _PluginLogin(user.exec, choice.cluster).credentials()
    if credentials.certificate and not credentials.key:
        raise KubeconfigError("the client certificate has no client-key")
    if credentials.authorization:
        credentials.authorization()  # so that a fault shows at the start
    return credentials


def _authorization(user: KubeconfigUser) -> Callable[[], str] | None:
    if (user.token or user.token_file) and (user.username or user.password):
        raise KubeconfigError("both a token and a username or password are set")
    if user.auth_provider:
        if user.auth_provider.name != "oidc":
            raise KubeconfigError(
                f"auth-provider {quote(user.auth_provider.name)} is not supported; use an exec plugin"
            )
        token = user.auth_provider.config.get("id-token", "")
        return lambda: _bearer(_unexpired(token))
    if user.token_file and (os.path.exists(user.token_file) or not user.token):
        return lambda: _bearer(_content("tokenFile", user.token_file).decode(errors="replace"))
    if user.token:
        return lambda: _bearer(user.token)
    if user.username:
        return lambda: "Basic " + base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
    return None


def _bearer(text: str) -> str:
    token = text.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise KubeconfigError("the token is blank, or has characters that no header can hold")
    return f"Bearer {token}"


def _unexpired(token: str) -> str:
    """Renewing it could use up the refresh token, and the new one would have to be written to the user's file."""
    try:
        if json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"] > time.time():
            return token
    except (ValueError, LookupError, TypeError):
        pass
    raise KubeconfigError("the oidc id-token is missing or has expired; any kubectl request renews it")


class _PluginLogin:
    """Runs an exec plugin, and again when its token has expired."""

    def __init__(self, plugin: Plugin, cluster: Cluster) -> None:
        self._plugin = plugin
        self._cluster = cluster
        self._lock = threading.Lock()
        self._status = self._run()

    def credentials(self) -> Credentials:
        status = self._status
        certificate, key = status.client_certificate_data or "", status.client_key_data or ""
        return Credentials(
            self._authorization if status.token else None, _as_file(certificate.encode()), _as_file(key.encode())
        )

    def _authorization(self) -> str:
        with self._lock:
            expiry = self._status.expiration_timestamp
            if expiry and expiry.timestamp() < time.time() + _EXPIRY_MARGIN_SECONDS:
                self._status = self._run()
            return _bearer(self._status.token or "")

    def _run(self) -> _CredentialStatus:
        try:
            answer = msgspec.json.decode(self._output(), type=_ExecCredential)
        except ValueError:
            raise self._fault("printed no ExecCredential") from None
        if answer.api_version != self._plugin.api_version:
            raise self._fault(f"answered in {quote(answer.api_version)}, not {quote(self._plugin.api_version)}")
        if not answer.status.token and not answer.status.client_certificate_data:
            raise self._fault("gave no token and no certificate")
        return answer.status

    def _output(self) -> bytes:
        plugin = self._plugin
        is_interactive = plugin.interactive_mode != "Never" and os.isatty(0)
        if plugin.interactive_mode == "Always" and not is_interactive:
            raise self._fault("needs a terminal")
        spec: Json = {"interactive": is_interactive}
        if plugin.provide_cluster_info:
            spec["cluster"] = self._cluster_info()
        request = json.dumps({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec})
        try:
            done = subprocess.run(
                [shutil.which(plugin.command) or plugin.command, *plugin.args],  # which() finds a .cmd on Windows
                env=os.environ | {each.name: each.value for each in plugin.env} | {"KUBERNETES_EXEC_INFO": request},
                stdin=None if is_interactive else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=None if sys.stderr.isatty() else subprocess.PIPE,  # it may ask a person to log in
            )
        except (OSError, ValueError) as error:
            raise self._fault(f"cannot be run: {getattr(error, 'strerror', error)}. {plugin.install_hint}") from None
        if done.returncode:
            said = (done.stderr or b"").decode(errors="replace").strip().rpartition("\n")[2]
            raise self._fault(f"exited with {done.returncode}. {said}")
        return done.stdout

    def _cluster_info(self) -> Json:
        cluster = self._cluster
        authority = _content("certificate-authority", cluster.certificate_authority, cluster.certificate_authority_data)
        info = {
            "server": cluster.server,
            "tls-server-name": cluster.tls_server_name,
            "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
            "certificate-authority-data": base64.b64encode(authority).decode(),
            "proxy-url": cluster.proxy_url,
            "config": next((each.extension for each in cluster.extensions if each.name == _PLUGIN_EXTENSION), None),
        }
        return {key: value for key, value in info.items() if value}

    def _fault(self, cause: str) -> KubeconfigError:
        return KubeconfigError(" ".join(f"the exec plugin {self._plugin.command} {cause}".split()))
