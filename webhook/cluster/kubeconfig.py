"""Finds and merges kubeconfig files, and chooses a context, as kubectl does."""

import os
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct, field

from webhook.core.base.text import quote
from webhook.yamltext import documents
from webhook.yamltext.source import ReadError, read
from webhook.yamltext.values import ParseError


class KubeconfigError(Exception):
    """The message quotes no secret."""


class _Extension(Struct):
    name: str = ""
    extension: Any = None


class Cluster(Struct, rename="kebab"):
    server: str = ""
    tls_server_name: str = ""
    insecure_skip_tls_verify: bool = False
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    proxy_url: str = ""
    extensions: list[_Extension] = []


class _Variable(Struct):
    name: str
    value: str = ""


class Plugin(Struct, rename="camel"):
    command: str
    api_version: str
    args: list[str] = []
    env: list[_Variable] = []
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = "IfAvailable"


class _Provider(Struct):
    name: str = ""
    config: dict[str, str] = {}


class KubeconfigUser(Struct, rename="kebab"):
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    token: str = ""
    token_file: str = field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    auth_provider: _Provider | None = None
    exec: Plugin | None = None
    as_user: str = field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}


class _KubeconfigContext(Struct):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _NamedEntry(Struct):
    """Of any of the three lists."""

    name: str = ""
    cluster: Cluster = field(default_factory=Cluster)
    user: KubeconfigUser = field(default_factory=KubeconfigUser)
    context: _KubeconfigContext = field(default_factory=_KubeconfigContext)


class _File(Struct, rename="kebab"):
    current_context: str = ""
    clusters: list[_NamedEntry] = []
    users: list[_NamedEntry] = []
    contexts: list[_NamedEntry] = []


class ChosenContext(NamedTuple):
    """Paths in it are absolute."""

    context: str
    namespace: str
    cluster: Cluster
    user: KubeconfigUser | None  # None where the context names none, as for `kubectl proxy`


_Record = TypeVar("_Record", Cluster, KubeconfigUser)


def choose(kubeconfig: str | None, context: str | None) -> ChosenContext | None:
    """None where no context is named anywhere. Raises KubeconfigError."""
    files = {path: _read(path) for path in ([kubeconfig] if kubeconfig else _usual_paths())}
    name = context or next((each.current_context for each in files.values() if each.current_context), "")
    if not name:
        return None
    chosen = _first(files, "context", name)[0].context
    entry, folder = _first(files, "cluster", chosen.cluster)
    cluster, user = _anchored(entry.cluster, folder, "certificate_authority"), None
    if chosen.user:
        entry, folder = _first(files, "user", chosen.user)
        user = _anchored(entry.user, folder, "client_certificate", "client_key", "token_file")
        # A bare command is looked for in PATH.
        if user.exec and os.path.dirname(user.exec.command):
            plugin = msgspec.structs.replace(user.exec, command=os.path.join(folder, user.exec.command))
            user = msgspec.structs.replace(user, exec=plugin)
    return ChosenContext(name, chosen.namespace, cluster, user)


def _usual_paths() -> list[str]:
    listed = os.environ.get("KUBECONFIG")
    paths = listed.split(os.pathsep) if listed else [os.path.expanduser(os.path.join("~", ".kube", "config"))]
    return [path for path in paths if path and not _is_missing(path)]


def _is_missing(path: str) -> bool:
    """A file that is there but out of reach must not hand the choice to the next."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _read(path: str) -> _File:
    try:
        source = read(os.path.abspath(path))
        parsed = documents.parse(source.text, 0, len(source.text))
        file = msgspec.convert(_without_nulls(parsed[0].value if parsed else None) or {}, _File)
    except (ReadError, msgspec.ValidationError) as error:
        raise KubeconfigError(f"kubeconfig {path}: {error}") from None
    except ParseError as error:
        raise KubeconfigError(f"kubeconfig {path}:{source.line_and_column(error.offset)[0]} does not parse") from None
    for entries in (file.clusters, file.users, file.contexts):
        if len({entry.name for entry in entries}) < len(entries):
            raise KubeconfigError(f"kubeconfig {path}: two clusters, users or contexts have the same name")
    return file


def _without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return list(map(_without_nulls, value)) if type(value) is list else value


def _first(files: dict[str, _File], kind: str, name: str) -> tuple[_NamedEntry, str]:
    """The first file to define a name gives the whole entry. With it comes that file's folder."""
    for path, file in files.items():
        for entry in getattr(file, f"{kind}s"):
            if entry.name == name:
                return entry, os.path.dirname(os.path.abspath(path))
    raise KubeconfigError(f"the kubeconfig has no {kind} {quote(name)}" if files else "found no kubeconfig")


def _anchored(record: _Record, folder: str, *fields: str) -> _Record:
    paths = {name: os.path.join(folder, path) for name in fields if (path := getattr(record, name))}
    return msgspec.structs.replace(record, **{name: os.path.normpath(path) for name, path in paths.items()})
