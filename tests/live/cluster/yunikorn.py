"""YuniKorn and its admission controller. A team's queues are the leaves of root.TEAM."""

import json
import threading
import urllib.request

import yaml

from tests.live.cluster.plane import accepted, resource
from tests.live.cluster.releases import is_listening
from tests.live.programs import released

# Both ports are fixed in the programs.
_REST = "127.0.0.1:9080"
_WEBHOOK_PORT = 9089
_SETTINGS = {
    "admissionController.webHook.schedulerServiceAddress": _REST,
    # Operators update what they made, which by then carries the user annotation.
    "admissionController.accessControl.externalUsers": "^admin$,^system:serviceaccount:",
}


class YuniKorn:
    name = scheduler_name = "yunikorn"
    patience = 20

    def __init__(self, plane):
        self.plane = plane
        self._teams = {}
        self._revision = 0
        self._lock = threading.Lock()

    def install(self):
        plane = self.plane
        self._environment = {"KUBECONFIG": plane.account("yunikorn", "yunikorn-admin"), "NAMESPACE": "yunikorn"}
        local = {"type": "ExternalName", "externalName": "localhost"}
        plane.apply(
            self._config_map(self._teams),
            resource("v1", "Secret", "admission-controller-secrets", "yunikorn"),
            resource("v1", "Service", "yunikorn-admission-controller-service", "yunikorn", spec=local),
        )
        plane.launch(released("yunikorn-admission-controller"), **self._environment)
        self.start()
        plane.wait_for(lambda: is_listening(_WEBHOOK_PORT))
        patch = [{"op": "add", "path": "/webhooks/0/clientConfig/service/port", "value": _WEBHOOK_PORT}]
        for kind, name in (("Mutating", "mutations"), ("Validating", "validations")):
            name = f"yunikorn-admission-controller-{name}"
            path = plane.path(resource("admissionregistration.k8s.io/v1", f"{kind}WebhookConfiguration", name))
            accepted(plane.send("PATCH", path, patch, "application/json-patch+json"))

    def start(self):
        self.plane.launch(released("yunikorn-scheduler"), **self._environment)
        self._await_revision(self._revision)

    def stop(self):
        self.plane.kill("yunikorn-scheduler")

    def queue_name(self, team, queue):
        return f"root.{team}.{queue}"

    def set_queue(self, team, queue, limit=None, **fields):
        """The queue None is the parent of the team's others."""
        if limit:
            fields["resources"] = {"max": vcores(limit)}
        with self._lock:
            self._teams.setdefault(team, {})[queue] = fields
            revision = self._revision = self._revision + 1
            self.plane.apply(self._config_map(self._teams))
        self._await_revision(revision)

    def forget(self, team):
        with self._lock:
            self._teams.pop(team, None)

    def configuration(self, team):
        with self._lock:
            return [self._config_map({team: self._teams.get(team, {})})]

    def _config_map(self, teams):
        queues = [{"name": "default", "properties": {"revision": str(self._revision)}}]
        for team, own in teams.items():
            leaves = [{"name": name, **fields} for name, fields in own.items() if name]
            queues.append({"name": team, "parent": True, "queues": leaves, **own.get(None, {})})
        partition = {"name": "default", "queues": [{"name": "root", "submitacl": "*", "queues": queues}]}
        text = yaml.dump(json.loads(json.dumps({"partitions": [partition]})), Dumper=yaml.CSafeDumper)
        return resource("v1", "ConfigMap", "yunikorn-configs", "yunikorn", data=_SETTINGS | {"queues.yaml": text})

    def _await_revision(self, revision):
        def is_loaded():
            with urllib.request.urlopen(f"http://{_REST}/ws/v1/partition/default/queue/root.default") as reply:
                return int(json.load(reply)["properties"]["revision"]) >= revision

        self.plane.wait_for(is_loaded)


def vcores(amounts):
    return {"vcore" if name == "cpu" else name: str(amount) for name, amount in amounts.items()}
