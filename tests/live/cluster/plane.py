"""A control plane that runs further programs, and knows every kind that it serves."""

import json
import os
import ssl
import subprocess
import threading
import urllib.request
from pathlib import Path

import yaml

from tests.support.controlplane import ControlPlane
from tests.support.tools import eventually, tool

STARTUP_SECONDS = 240
_CONTROLLERS = (
    "job,cronjob,statefulset,deployment,replicaset,garbagecollector,resourcequota,"
    "persistentvolume-binder,pvc-protection,pv-protection,podgc"
)


def resource(api_version, kind, name, namespace=None, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def kube_scheduler():
    """It comes in one package with the controller manager."""
    return Path(tool("kube-controller-manager")).with_name("kube-scheduler")


def accepted(reply):
    """Not an assertion, since that would count against gangcheck."""
    if not reply.ok:
        raise RuntimeError(reply.message)
    return reply.body


class LivePlane(ControlPlane):
    def __init__(self, folder):
        super().__init__(folder)
        self._programs = {}
        self._supervising = threading.Lock()
        self._served = {}

    def __exit__(self, *_):
        for name in list(self._programs):
            self.kill(name)
        super().__exit__()

    def launch(self, program, *arguments, restarts=False, **environment):
        name, environment = Path(program).name, os.environ | {key: str(value) for key, value in environment.items()}

        def start():
            with open(self.folder / f"{name}.log", "ab") as log:
                return subprocess.Popen([program, *arguments], stdout=log, stderr=log, env=environment)

        self._programs[name] = start(), restarts and start

    def kill(self, name):
        with self._supervising:
            process, _ = self._programs.pop(name)
        process.kill()
        process.wait()

    def check_programs(self):
        with self._supervising:
            for name, (process, restart) in list(self._programs.items()):
                if process.poll() is None:
                    continue
                if not restart:
                    raise RuntimeError(f"{name} has exited; see {self.folder / name}.log")
                self._programs[name] = restart(), restart

    def wait_for(self, condition):
        try:
            return eventually(lambda: self.check_programs() or condition(), STARTUP_SECONDS)
        except AssertionError as error:
            raise TimeoutError(f"{condition.__qualname__}: {error}") from None

    def start_controllers(self):
        """Each under its own ServiceAccount, which is how YuniKorn's admission controller knows them."""
        self.launch(
            tool("kube-controller-manager"),
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={_CONTROLLERS}",
            "--use-service-account-credentials",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
        )

    def account(self, namespace, name):
        """The kubeconfig of a new ServiceAccount that may do anything."""
        self.namespace(namespace)
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
        subjects = [{"kind": "ServiceAccount", "namespace": namespace, "name": name}]
        self.apply(
            resource("v1", "ServiceAccount", name, namespace),
            resource("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", name, roleRef=role, subjects=subjects),
        )
        return self.kubeconfig_of(namespace, name)

    def apply(self, *objects):
        try:
            super().apply(*objects)
        except AssertionError as error:
            raise RuntimeError(error) from None

    def collection(self, api_version, kind, namespace=None):
        """None for a kind that is not served."""
        root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
        if (api_version, kind) not in self._served:
            found = self.send("GET", root).body.get("resources", ())
            self._served |= {(api_version, each["kind"]): each for each in found if "/" not in each["name"]}
        if not (served := self._served.get((api_version, kind))):
            return None
        return f"{root}{f'/namespaces/{namespace}' if served['namespaced'] else ''}/{served['name']}"

    def path(self, obj, named=True):
        metadata = obj["metadata"]
        listed = eventually(lambda: self.collection(obj["apiVersion"], obj["kind"], metadata.get("namespace")))
        return f"{listed}/{metadata['name']}" if named else listed

    def list(self, api_version, kind, namespace):
        path = self.collection(api_version, kind, namespace)
        items = self.send("GET", path).body["items"] if path else ()
        return [{"apiVersion": api_version, "kind": kind} | each for each in items]

    def set_status(self, obj, status):
        uid = {"metadata": {"uid": obj["metadata"]["uid"]}} if "uid" in obj["metadata"] else {}
        patch = uid | {"status": status}
        return self.send("PATCH", self.path(obj) + "/status", patch, "application/strategic-merge-patch+json")

    def watch(self, path, since):
        token = yaml.safe_load(self.kubeconfig.read_text())["users"][0]["user"]["token"]
        url = f"https://127.0.0.1:{self.port}{path}?watch=true&resourceVersion={since}"
        request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
        tls = ssl.create_default_context(cafile=self.folder / "pki/ca.crt")
        with urllib.request.urlopen(request, context=tls) as lines:
            yield from map(json.loads, lines)
