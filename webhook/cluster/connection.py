"""Sets the kubernetes client up from a kubeconfig, or from the pod's service account."""

import os
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import urllib3
from kubernetes import client, config
from kubernetes.config.incluster_config import SERVICE_TOKEN_FILENAME

from webhook.cluster.credentials import Credentials, log_in, pem_file
from webhook.cluster.kubeconfig import ChosenContext, Cluster, KubeconfigError, choose
from webhook.core.base.text import quote

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


def connect(kubeconfig: str | None, context: str | None) -> tuple[Any, str]:
    """The client, which has sent nothing yet, and its default namespace. Raises KubeconfigError."""
    configuration = client.Configuration()
    configuration.retries = False
    configuration.connection_pool_maxsize = 64  # the monitor holds about 50 watches
    if choice := choose(kubeconfig, context):
        namespace = choice.namespace
        try:
            _configure(configuration, choice)
        except KubeconfigError as error:
            raise KubeconfigError(f"context {quote(choice.context)}: {error}") from None
    elif kubeconfig or "KUBERNETES_SERVICE_HOST" not in os.environ:
        raise KubeconfigError("found no kubeconfig with a current-context")
    else:
        namespace = _configure_in_pod(configuration)
    try:
        if configuration.proxy and configuration.proxy.lower().startswith("https:"):
            configuration.proxy_ssl_context = _tls_context(configuration)
        api_client = client.ApiClient(configuration)
    except OSError as error:
        raise KubeconfigError(f"cannot use the certificate-authority: {error}") from None
    except ImportError:
        raise KubeconfigError("a socks proxy needs the package PySocks") from None
    except ValueError:
        raise KubeconfigError("the proxy's URL is not one of http, https or socks5") from None
    _use_own_contexts(api_client.rest_client.pool_manager, configuration)
    return api_client, namespace or "default"


def _tls_context(configuration: Any) -> ssl.SSLContext:
    """Verifies as kubectl does. Python 3.13's default also wants key identifiers, which older EKS clusters lack."""
    context = urllib3.util.create_urllib3_context(
        cert_reqs=ssl.CERT_REQUIRED if configuration.verify_ssl else ssl.CERT_NONE
    )
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    if configuration.ssl_ca_cert:
        context.load_verify_locations(configuration.ssl_ca_cert)
    else:
        context.load_default_certs()
    return context


def _use_own_contexts(pools: Any, configuration: Any) -> None:
    """The client has no setting for this. Each connection gets its own, since urllib3 loads the key into it anew."""
    pool_class = pools.pool_classes_by_scheme["https"]

    def open_connection(*arguments: Any, **options: Any) -> Any:
        return pool_class.ConnectionCls(*arguments, **options, ssl_context=_tls_context(configuration))

    own = type(pool_class.__name__, (pool_class,), {"ConnectionCls": staticmethod(open_connection)})
    pools.pool_classes_by_scheme = pools.pool_classes_by_scheme | {"https": own}


def _configure_in_pod(configuration: Any) -> str:
    """Returns the pod's namespace."""
    try:
        config.load_incluster_config(configuration)
        mounted = Path(SERVICE_TOKEN_FILENAME).with_name("namespace")
        return os.environ.get("POD_NAMESPACE") or (mounted.read_text().strip() if mounted.exists() else "")
    except (config.ConfigException, OSError) as error:
        raise KubeconfigError(f"found no kubeconfig, and no service account: {error}") from None


def _configure(configuration: Any, choice: ChosenContext) -> None:
    cluster, server = choice.cluster, _url("server", choice.cluster.server)
    if server.scheme not in ("http", "https") or not server.host:
        raise KubeconfigError("the cluster's server is not an https:// or http:// address")
    configuration.host = cluster.server.rstrip("/")
    if cluster.proxy_url:
        configuration.proxy, configuration.no_proxy = cluster.proxy_url, ""
    elif server.host in _LOOPBACK:
        configuration.proxy = None
    if configuration.proxy and (login := _url("proxy", configuration.proxy).auth):
        configuration.proxy_headers = urllib3.make_headers(proxy_basic_auth=unquote(login))
    credentials = log_in(choice)
    if server.scheme == "https":
        if choice.user is not None and not any(credentials):
            raise KubeconfigError("its user has no token, certificate, password or exec plugin")
        _configure_tls(configuration, cluster, credentials)
    elif credentials.certificate or (credentials.authorization and server.host not in _LOOPBACK):
        raise KubeconfigError("its user's credentials need an https:// server")
    if authorization := credentials.authorization:
        configuration.api_key["BearerToken"] = ""  # the client calls the hook only for a key that it has
        configuration.refresh_api_key_hook = lambda each: each.api_key.update(BearerToken=authorization())


def _url(what: str, text: str) -> urllib3.util.Url:
    try:
        return urllib3.util.parse_url(text)
    except ValueError:
        raise KubeconfigError(f"the {what}'s URL does not parse") from None


def _configure_tls(configuration: Any, cluster: Cluster, credentials: Credentials) -> None:
    authority = pem_file("certificate-authority", cluster.certificate_authority, cluster.certificate_authority_data)
    configuration.tls_server_name = cluster.tls_server_name or None
    if cluster.insecure_skip_tls_verify:
        if authority:
            raise KubeconfigError("both certificate-authority and insecure-skip-tls-verify are set")
        configuration.verify_ssl = False
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    # The client would find a bad one only when it connects, and would prompt for an encrypted key's password.
    trial = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if authority:
            configuration.ssl_ca_cert = authority
            trial.load_verify_locations(configuration.ssl_ca_cert)
        if credentials.certificate:
            configuration.cert_file, configuration.key_file = credentials.certificate, credentials.key
            trial.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    except OSError as error:
        what = "client certificate and key" if configuration.cert_file else "certificate-authority"
        raise KubeconfigError(f"cannot use the {what}: {error}") from None
