"""etcd, kube-apiserver and the Job controller, on loopback."""

import json
import re
import ssl
import subprocess
import urllib.request

import yaml
from kubernetes import client, config

from tests.support.tools import GANGCHECK, eventually, free_port, run, tool
from webhook.cluster.api import collection
from webhook.core.k8s.names import plural_of
from webhook.core.kinds.registry import KINDS
from webhook.core.schedulers.registry import CLUSTER_KINDS

_TOKEN = "test-admin"


def _custom_kinds():
    listed = [(kind.api_version, kind.name) for kind in KINDS.values()]
    listed += [(kind.api_version, kind.kind) for kind in CLUSTER_KINDS]
    by_version = {}
    for api_version, name in listed:
        # Kubernetes keeps its own groups to itself.
        if "." in api_version and not re.match(r"(node|scheduling)\.k8s\.io/", api_version):
            by_version.setdefault(api_version, []).append(name)
    return by_version


CRD_KINDS = _custom_kinds()
_CLUSTER_KINDS = (
    *(kind.kind for kind in CLUSTER_KINDS if not kind.namespaced),
    "Node",
    "Namespace",
    "PersistentVolume",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleBinding",
)


def scheduler_configuration(profile, kubeconfig, **rate):
    return {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(kubeconfig), **rate},
        "leaderElection": {"leaderElect": False},
        "profiles": [profile],
    }


class ControlPlane:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self._processes = {}

    def __enter__(self):
        folder, etcd, peer = self.folder, f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
        run(GANGCHECK, "certs", folder / "pki")
        (folder / "tokens.csv").write_text(f"{_TOKEN},admin,1,system:masters\n")
        self._apiserver = [
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            f"--tls-cert-file={folder}/pki/tls.crt",
            f"--tls-private-key-file={folder}/pki/tls.key",
            f"--service-account-key-file={folder}/pki/tls.crt",
            f"--service-account-signing-key-file={folder}/pki/tls.key",
            "--service-account-issuer=https://localhost",
            f"--token-auth-file={folder}/tokens.csv",
            "--endpoint-reconciler-type=none",
            "--authorization-mode=RBAC",
            "--disable-admission-plugins=ServiceAccount",
        ]
        self.kubeconfig = self.write_kubeconfig("admin", _TOKEN)
        try:
            urls = [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peer}"]
            cluster = [f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"]
            self._start("etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync", *urls, *cluster)
            self.start_apiserver()
        except BaseException:
            self.__exit__()
            raise
        self.api = config.new_client_from_config(str(self.kubeconfig))
        self.core = client.CoreV1Api(self.api)
        return self

    def __exit__(self, *_):
        for name in list(self._processes):
            self.stop(name)

    def _start(self, name, *arguments):
        program = tool(name)
        with open(self.folder / f"{name}.log", "ab") as log:
            self._processes[name] = subprocess.Popen([program, *arguments], stdout=log, stderr=log)

    def pid(self, name):
        return self._processes[name].pid

    def stop(self, name):
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def start_apiserver(self):
        self._start("kube-apiserver", *self._apiserver)
        tls = ssl.create_default_context(cafile=self.folder / "pki/ca.crt")
        ready = urllib.request.Request(
            f"https://127.0.0.1:{self.port}/readyz", headers={"Authorization": f"Bearer {_TOKEN}"}
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))
        process = self._processes["kube-apiserver"]
        eventually(lambda: process.poll() is not None or opener.open(ready, timeout=5).status == 200, 90)
        assert process.poll() is None, (self.folder / "kube-apiserver.log").read_text()[-1000:]

    def start_job_controller(self, *others):
        controllers = ",".join(["job", *others])
        options = [
            f"--controllers={controllers}",
            "--leader-elect=false",
            "--secure-port=0",
            f"--kubeconfig={self.kubeconfig}",
        ]
        self._start("kube-controller-manager", *options)

    def start_scheduler(self, profile):
        path = self.write("kube-scheduler.yaml", scheduler_configuration(profile, self.kubeconfig, qps=1000))
        self._start("kube-scheduler", "--secure-port=0", f"--config={path}")

    def write(self, name, settings):
        (self.folder / name).write_text(yaml.safe_dump(settings))
        return self.folder / name

    def write_kubeconfig(self, name, token):
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": str(self.folder / "pki/ca.crt")}
        settings = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": name, "context": {"cluster": "local", "user": name}}],
        }
        return self.write(f"{name}.kubeconfig", settings)

    def kubeconfig_of(self, namespace, account):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.write_kubeconfig(
            account, self.send("POST", path, {"spec": {"expirationSeconds": 7200}}).body["status"]["token"]
        )

    def kubectl(self, *arguments, objects=(), check=True):
        command = [tool("kubectl"), f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/cache", *arguments]
        return run(*command, input=yaml.dump_all(objects, Dumper=yaml.CSafeDumper), check=check)

    def send(self, method, path, body=None, content_type="application/json"):
        headers = {"Content-Type": content_type}
        request = self.api.param_serialize(method, path, header_params=headers, auth_settings=["BearerToken"])
        return Reply(self.api.call_api(*request[:3], body=body, _request_timeout=60))

    @staticmethod
    def path(obj, named=True):
        kind, metadata = obj["kind"], obj["metadata"]
        is_global = kind in _CLUSTER_KINDS or kind.endswith("WebhookConfiguration")
        listed = collection(obj["apiVersion"], kind, None if is_global else metadata["namespace"])
        return f"{listed}/{metadata['name']}" if named else listed

    def create(self, obj, dry=False):
        return self.send("POST", self.path(obj, named=False) + ("?dryRun=All" if dry else ""), obj)

    def apply(self, *objects):
        for obj in objects:
            reply = self.send(
                "PATCH", self.path(obj) + "?fieldManager=tests&force=true", obj, "application/apply-patch+yaml"
            )
            assert reply.ok, reply.message

    def get(self, obj):
        return self.send("GET", self.path(obj)).body

    def patch(self, obj, patch, dry=False):
        return self.send(
            "PATCH", self.path(obj) + ("?dryRun=All" if dry else ""), patch, "application/merge-patch+json"
        )

    def delete(self, obj):
        assert self.send("DELETE", self.path(obj)).ok

    def namespace(self, name, **metadata):
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, **metadata}})
        return name

    def install_crds(self, by_version=CRD_KINDS):
        """Minimal ones of our own, which accept any field."""
        for api_version, kinds in by_version.items():
            group, version = api_version.split("/")
            for kind in kinds:
                plural = plural_of(kind)
                schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
                spec = {
                    "group": group,
                    "names": {"kind": kind, "plural": plural},
                    "scope": "Cluster" if kind in _CLUSTER_KINDS else "Namespaced",
                    "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
                }
                metadata = {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved"}}
                self.apply(
                    {
                        "apiVersion": "apiextensions.k8s.io/v1",
                        "kind": "CustomResourceDefinition",
                        "metadata": metadata,
                        "spec": spec,
                    }
                )
        for path in [f"/apis/{version}/{plural_of(kind)}" for version, kinds in by_version.items() for kind in kinds]:
            eventually(lambda path=path: self.send("GET", path).ok)


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.ok = response.status < 300
        data = response.read()
        self.body = json.loads(data) if data.startswith(b"{") else {}
        self.message = "" if self.ok else self.body.get("message", data.decode())
        self.warnings = response.headers.getlist("Warning")
