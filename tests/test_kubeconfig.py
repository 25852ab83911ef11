"""Choosing a cluster and logging in, beside the real kubectl. Every address here is that of a stand-in on loopback."""

import base64
import contextlib
import ipaddress
import json
import os
import ssl
import sys
import threading
from datetime import datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import urllib3
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from kubernetes.config import incluster_config

from tests.support.fronts import cli, save
from tests.support.tools import run, tool
from webhook.cluster import api, connection
from webhook.cluster.api import Api, ApiError

VERSION = "client.authentication.k8s.io/v1"
PLUGIN = f"""#!{sys.executable}
import json, os, sys
with open("plugin.log", "a") as log:
    print(os.environ["KUBERNETES_EXEC_INFO"], file=log)
if "SAY" not in os.environ:
    sys.exit("first line\\nplease log in")
print(os.environ["SAY"])
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers = (200, {})
        if "/version" not in self.path:  # which some builds of kubectl ask first
            self.server.seen.append((self.path.partition("?")[0], self.headers["Authorization"]))
            status, headers = self.server.answers.pop(0) if self.server.answers else (status, headers)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def do_CONNECT(self):
        self.server.seen.append((self.path, self.headers["Proxy-Authorization"]))
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def listener(tmp_path_factory):
    pki = tmp_path_factory.mktemp("pki")
    cli("certs", pki)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pki / "tls.crt", pki / "tls.key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.pki, server.address = pki, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def server(listener, folder, monkeypatch):
    listener.seen, listener.answers = [], []
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST", *(each for each in os.environ if "proxy" in each.lower())):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv(
        "KUBERNETES_MASTER", f"https://{listener.address}"
    )  # kubectl's last resort; it trusts no CA there
    (folder / "sub").mkdir()
    (folder / "sub/ca.crt").write_bytes((listener.pki / "ca.crt").read_bytes())
    (folder / "sub/token").write_text("from-file\n")
    (folder / "sub/plugin").write_text(PLUGIN)
    (folder / "sub/plugin").chmod(0o755)
    return listener


def settings(server, name, user=None, cluster=None, context=None):
    """The path that is asked for tells which cluster was chosen, and the token which user."""
    reach = {"server": f"https://{server.address}/{name}", "certificate-authority": str(server.pki / "ca.crt")}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "clusters": [{"name": name, "cluster": reach | (cluster or {})}],
        "users": [{"name": name, "user": {"token": name} if user is None else user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name} | (context or {})}],
    }


def plugin(status=None, **fields):
    said = json.dumps({"apiVersion": VERSION, "kind": "ExecCredential", "status": status})
    env = None if status is None else [{"name": "SAY", "value": said}]
    return {"exec": {"apiVersion": VERSION, "command": "./plugin", "interactiveMode": "Never", "env": env} | fields}


def oidc(expiry):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": expiry}).encode()).decode().rstrip("=")
    return {"name": "oidc", "config": {"id-token": f"e30.{claims}.s3cret", "client-id": "a"}}


def ours(server, kubeconfig=None, context=None):
    server.seen.clear()
    try:
        client = Api(kubeconfig, context)
    except ApiError:
        return None
    client.call("GET", "/probe")
    return *server.seen, client.namespace


def kubectls(server, kubeconfig=None, context=None):
    server.seen.clear()
    command = [tool("kubectl"), f"--kubeconfig={kubeconfig or ''}", f"--context={context or ''}"]
    if run(*command, "get", "--raw=/probe", check=False, input="").returncode:
        return None
    ((_, authorization),) = server.seen
    view = json.loads(run(*command, "config", "view", "--minify", "-ojson").stdout)
    # --raw leaves out the path of the server's URL.
    prefix = view["clusters"][0]["cluster"]["server"].partition(server.address)[2]
    return (f"{prefix}/probe", authorization), view["contexts"][0]["context"].get("namespace", "default")


@pytest.mark.e2e
@pytest.mark.parametrize(
    ("variable", "options", "chosen"),
    [
        ("dev:prod", {}, "dev"),
        ("prod:dev", {}, "prod"),
        (":missing::empty:dev:dev:prod:", {}, "dev"),
        ("unset:prod", {}, "prod"),
        ("pointer:dev:prod", {}, "prod"),
        ("dev:prod", {"context": "prod"}, "prod"),
        ("dev", {"kubeconfig": "prod"}, "prod"),
        ("shadow:dev", {}, "dev"),
        ("dev:shadow", {}, "dev"),
        ("pointer-to-sub:sub/config", {}, "sub"),
        ("~/prod:dev", {}, "dev"),
        ("windows", {}, "dev"),
        ("", {}, "home"),
        ("missing", {}, None),
        ("unset", {}, None),
        ("pointer:dev", {}, None),
        ("dev:broken", {}, None),
        ("sub:dev", {}, None),
        ("twice", {}, None),
        ("dev", {"context": "prod"}, None),
        ("dev", {"kubeconfig": "missing"}, None),
        ("", {"kubeconfig": "dev:prod"}, None),
    ],
)
def test_the_choice_is_kubectls(server, folder, monkeypatch, variable, options, chosen):
    dev = settings(server, "dev")
    files = {
        "dev": dev,
        "prod": settings(server, "prod"),
        ".kube/config": settings(server, "home"),
        "unset": dev | {"current-context": ""},
        "pointer": {"current-context": "prod", "clusters": None},
        "pointer-to-sub": {"current-context": "sub"},
        "shadow": {
            "users": [{"name": "dev", "user": {"token": "shadow"}}],
            "contexts": [{"name": "dev", "context": {"cluster": "dev", "user": "dev"}}],
        },
        "twice": dev | {"users": dev["users"] * 2},
        "sub/config": settings(server, "sub", {"tokenFile": "token"}, {"certificate-authority": "ca.crt"}),
    }
    for name, content in files.items():
        save(folder / name, content)
    (folder / "empty").touch()
    (folder / "broken").write_text("users: [")
    (folder / "windows").write_text((folder / "dev").read_text(), encoding="utf-16", newline="\r\n")
    monkeypatch.setenv("KUBECONFIG", variable)
    result = ours(server, **options)
    assert result == kubectls(server, **options)
    assert (result and result[0][0]) == (chosen and f"/{chosen}/probe")


@pytest.mark.e2e
@pytest.mark.parametrize(
    "user",
    [
        {"tokenFile": "token", "token": "inline"},
        {"tokenFile": "missing", "token": "inline"},
        {"username": "ana", "password": "é"},
        plugin({"token": "from-plugin"}),
        plugin({"token": "from-plugin"}) | {"token": "inline"},
        {"auth-provider": oidc(2**33)},
    ],
)
def test_the_login_is_kubectls(server, folder, user):
    if "auth-provider" in user:
        user["auth-provider"]["config"]["idp-issuer-url"] = f"https://{server.address}"
    path = str(save(folder / "sub/config", settings(server, "dev", user)))
    result = ours(server, path)
    assert result[0][1]
    assert result == kubectls(server, path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        *(
            ({"user": {"token": "s3cret", key: value}}, "impersonation")
            for key, value in {"as": "a", "as-uid": "1", "as-groups": ["a"], "as-user-extra": {"a": ["b"]}}.items()
        ),
        ({"user": plugin(command="./gone", installHint="Get it\nhere")}, "No such file or directory. Get it here"),
        ({"user": plugin(command="./token")}, "cannot be run: Permission denied"),
        ({"user": plugin()}, "exited with 1. please log in"),
        ({"user": plugin({})}, "no token and no certificate"),
        ({"user": plugin("s3cret")}, "printed no ExecCredential"),
        ({"user": plugin({"token": "s3cret"}, apiVersion="v0")}, "not 'v0'"),
        ({"user": plugin({"clientCertificateData": "a"})}, "no client-key"),
        ({"user": plugin({"token": "s3cret"}, interactiveMode="Always")}, "needs a terminal"),
        ({"user": {"exec": {}}}, "`command`"),
        ({"user": {"auth-provider": {"name": "azure"}}}, "auth-provider 'azure'"),
        ({"user": {"auth-provider": {"name": "oidc"}}}, "id-token is missing"),
        ({"user": {"auth-provider": oidc(1)}}, "has expired"),
        ({"user": {"tokenfile": "token"}}, "has no token"),
        ({"user": {"tokenFile": "gone"}}, "gone: No such file"),
        ({"user": {"tokenFile": os.devnull}}, "is empty"),
        ({"user": {"token": "s3cret\nb"}}, "no header can hold"),
        ({"user": {"token": ["s3cret"]}}, "users[0].user.token"),
        ({"user": {"token": "s3cret", "username": "a"}}, "both a token"),
        ({"user": {"client-certificate": "gone", "client-key": "token"}}, "gone: No such file"),
        ({"user": {"client-certificate": "ca.crt"}}, "no client-key"),
        ({"user": {"client-certificate": "ca.crt", "client-key": "token"}}, "cannot use the client certificate"),
        ({"user": {"client-certificate": "ca.crt", "client-key-data": "s3cret"}}, "not base64"),
        ({"context": {"user": "other"}}, "no user 'other'"),
        ({"context": {"cluster": "other"}}, "no cluster 'other'"),
        ({"cluster": {"certificate-authority": "gone"}}, "gone: No such file"),
        ({"cluster": {"certificate-authority": "token"}}, "cannot use the certificate-authority"),
        ({"cluster": {"certificate-authority-data": "YQ=="}}, "both certificate-authority and"),
        ({"cluster": {"insecure-skip-tls-verify": True}}, "insecure-skip-tls-verify"),
        ({"cluster": {"server": None}}, "not an https://"),
        ({"cluster": {"server": "https://["}}, "does not parse"),
        (
            {"cluster": {"server": "http://ADDRESS"}, "user": {"client-certificate": "ca.crt", "client-key": "token"}},
            "need",
        ),
        ({"cluster": {"proxy-url": "socks5://a:s3cret@ADDRESS"}}, "PySocks"),
        ({"cluster": {"proxy-url": "ftp://a:s3cret@ADDRESS"}}, "not one of http"),
    ],
)
@pytest.mark.filterwarnings("ignore:SOCKS support")  # requests does this, outside pytest
def test_what_cannot_be_followed_is_one_line_and_no_request(server, folder, monkeypatch, changes, cause):
    monkeypatch.setitem(sys.modules, "socks", None)
    monkeypatch.setattr(os, "isatty", lambda _: False)
    (folder / "sub/config").write_text(
        json.dumps(settings(server, "dev", **changes)).replace("ADDRESS", server.address)
    )
    outcome = cli("audit", "--kubeconfig=sub/config")
    assert (outcome.code, outcome.out, outcome.err.count("\n"), server.seen) == (2, "", 1, [])
    assert cause in outcome.err
    assert "s3cret" not in outcome.err


def test_a_plugin_is_told_the_cluster_and_asked_again_when_its_token_expires(server, folder):
    for expiry, is_kept in (("2999-01-01T00:00:00Z", True), ("2001-01-01T00:00:00Z", False)):
        user = plugin({"token": "a", "expirationTimestamp": expiry}, provideClusterInfo=True)
        client = Api(str(save(folder / "sub/config", settings(server, "dev", user))))
        asked = json.loads((folder / "plugin.log").read_text().splitlines()[-1])
        assert asked["spec"]["cluster"].keys() == {"server", "certificate-authority-data"}
        (folder / "plugin.log").unlink()
        client.call("GET", "/probe")
        assert (folder / "plugin.log").exists() != is_kept
    (folder / "sub/plugin").unlink()
    with pytest.raises(ApiError, match="cannot log in any more"):
        client.call("GET", "/probe")
    assert server.seen == [("/dev/probe", "Bearer a")] * 2


@pytest.mark.parametrize(
    ("asked", "waits", "is_served"),
    [
        (["3", "0", "5"], [3, 0, 5], True),
        ([None, "soon"], [1, 1], True),
        ([formatdate(0, usegmt=True)], [0], True),
        (["3600"], [], False),
        (["8", "8"], [8], False),
        (["0"] * 11, [0] * 10, False),
    ],
)
def test_retry_after_is_honoured_within_bounds(server, folder, monkeypatch, asked, waits, is_served):
    slept = []
    monkeypatch.setattr(api, "time", SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept)))
    server.answers += [(429, {"Retry-After": each} if each else {}) for each in asked]
    client = Api(str(save(folder / "config", settings(server, "dev"))))
    if is_served:
        assert client.call("GET", "/probe") == {}
    else:
        with pytest.raises(ApiError, match="429"):
            client.call("GET", "/probe")
    assert (slept, len(server.seen)) == (waits, len(waits) + 1)


@pytest.mark.parametrize("source", ["files", "data", "plugin"])
def test_a_client_certificate_is_presented(server, folder, monkeypatch, source):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={source}")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2999, 1, 1))
    pems = {
        "client-certificate": builder.sign(key, SHA256()).public_bytes(Encoding.PEM).decode(),
        "client-key": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
    }
    for field, pem in pems.items():
        (folder / "sub" / field).write_text(pem)
    user = {
        "files": {field: field for field in pems},
        "data": {f"{field}-data": base64.encodebytes(pem.encode()).decode() for field, pem in pems.items()},
        "plugin": plugin({"clientCertificateData": pems["client-certificate"], "clientKeyData": pems["client-key"]}),
    }[source]
    server.socket.context.load_verify_locations(cadata=pems["client-certificate"])
    monkeypatch.setattr(server.socket.context, "verify_mode", ssl.CERT_REQUIRED)
    assert ours(server, str(save(folder / "sub/config", settings(server, "dev", user)))) == (
        ("/dev/probe", None),
        "dev",
    )


@contextlib.contextmanager
def with_an_old_authority(folder, monkeypatch):
    """A server whose certificates have no key identifiers, under the defaults that urllib3 has on Python 3.13."""
    monkeypatch.setattr(urllib3.util.ssl_, "sys", SimpleNamespace(version_info=(3, 13, 0)))
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def signed(subject, own_key, extension):
        names = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("kubernetes", subject))
        builder = x509.CertificateBuilder(*names, own_key.public_key(), 1, datetime(2020, 1, 1), datetime(2999, 1, 1))
        return builder.add_extension(extension, True).sign(authority_key, SHA256()).public_bytes(Encoding.PEM)

    (folder / "ca.crt").write_bytes(signed("kubernetes", authority_key, x509.BasicConstraints(True, None)))
    leaf = signed("api", key, x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]))
    (folder / "pair").write_bytes(leaf + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "pair")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as old:
        old.socket = tls.wrap_socket(old.socket, server_side=True)
        old.pki, old.address, old.seen, old.answers = folder, f"127.0.0.1:{old.server_port}", [], []
        threading.Thread(target=old.serve_forever, args=(0.01,), daemon=True).start()
        yield old
        old.shutdown()


def test_an_authority_with_no_key_identifiers_is_trusted_as_kubectl_trusts_it(server, folder, monkeypatch):
    with with_an_old_authority(folder, monkeypatch) as old:
        kubeconfig = str(save(folder / "config", settings(old, "dev")))
        assert ours(old, kubeconfig) == kubectls(old, kubeconfig) == (("/dev/probe", "Bearer dev"), "dev")
        in_a_pod(old, folder, monkeypatch)
        assert ours(old) == (("/probe", "bearer mounted"), "ml")


def test_such_an_authority_is_trusted_for_a_proxy_too(server, folder, monkeypatch):
    with with_an_old_authority(folder, monkeypatch) as old:
        kubeconfig = save(folder / "config", settings(old, "dev", cluster={"proxy-url": f"https://{old.address}"}))
        assert cli("audit", "--kubeconfig", kubeconfig).code == 2
        assert old.seen == [(old.address, None)]


@pytest.mark.parametrize("fault", ["another authority", "no authority", "another name"])
def test_a_server_that_does_not_verify_gets_no_token(server, folder, monkeypatch, fault):
    cluster = {
        "another authority": {"certificate-authority": str(server.pki / "ca.crt")},
        "no authority": {"certificate-authority": ""},
        "another name": {"tls-server-name": "other"},
    }[fault]
    with with_an_old_authority(folder, monkeypatch) as old:
        with pytest.raises(ApiError, match="CERTIFICATE_VERIFY_FAILED"):
            ours(old, str(save(folder / "config", settings(old, "dev", cluster=cluster))))
        assert old.seen == []


def test_a_named_proxy_is_used_with_its_password(server, folder, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.seen = []
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        cluster = {"proxy-url": f"http://a:b%40@127.0.0.1:{proxy.server_port}"}
        outcome = cli("audit", "--kubeconfig", save(folder / "config", settings(server, "dev", cluster=cluster)))
    assert (outcome.code, proxy.seen, server.seen) == (2, [(server.address, "Basic YTpiQA==")], [])


def in_a_pod(server, folder, monkeypatch):
    for module in (incluster_config, connection):
        monkeypatch.setattr(module, "SERVICE_TOKEN_FILENAME", str(folder / "sub/token"))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", str(server.pki / "ca.crt"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.server_port))
    monkeypatch.delenv("POD_NAMESPACE", raising=False)
    (folder / "sub/token").write_text("mounted")
    (folder / "sub/namespace").write_text("ml")


def test_in_a_pod_the_service_account_and_its_namespace_are_used(server, folder, monkeypatch):
    in_a_pod(server, folder, monkeypatch)
    assert ours(server) == (("/probe", "bearer mounted"), "ml")
    assert ours(server, context="other") is ours(server, kubeconfig=os.devnull) is None
