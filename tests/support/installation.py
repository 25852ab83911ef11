"""The shipped manifests on a real control plane, with local processes for their pods."""

import contextlib
import http.client
import os

import yaml

from tests.support.balancer import Balancer
from tests.support.objects import pod
from tests.support.server import Server
from tests.support.tools import GANGCHECK, ROOT, eventually


def objects_in(text):
    return list(filter(None, yaml.load_all(text, yaml.CSafeLoader)))


def shipped():
    return objects_in((ROOT / "manifests/install.yaml").read_text())


def is_of_monitor(obj):
    return obj["metadata"].get("labels", {}).get("app.kubernetes.io/name") == "gangcheck-monitor"


def of_kind(objects, kind, monitor=False):
    """The webhook's object of that kind, or the monitor's."""
    return next(each for each in objects if each["kind"] == kind and is_of_monitor(each) == monitor)


class PlainServer(Server):
    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)


class Replicas(contextlib.ExitStack):
    """The processes of an installation, whoever has applied its objects."""

    def __init__(self, plane, objects=()):
        super().__init__()
        self.plane = plane
        self.objects = objects
        self._kubeconfigs = {}
        self.balancer = Balancer()
        self.callback(self.balancer.close)
        self.secret = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": "gangcheck", "name": "gangcheck-tls"},
        }

    @property
    def configurations(self):
        return [each for each in self.objects if each["kind"].endswith("WebhookConfiguration")]

    def _start(self, server_type, deployment, arguments, command=(GANGCHECK,), **options):
        """Start the Deployment's own command, with its ServiceAccount's rights."""
        spec = deployment["spec"]["template"]["spec"]
        [container] = spec["containers"]
        assert container["command"] == ["gangcheck"]
        environment = os.environ | {"KUBECONFIG": str(self._kubeconfig_of(spec["serviceAccountName"]))}
        server = server_type(*container["args"], *arguments, command=command, env=environment, **options)
        self.push(server)
        return server

    def _kubeconfig_of(self, account):
        """Written once, since a process that is starting could read half of a second writing."""
        if account not in self._kubeconfigs:
            self._kubeconfigs[account] = self.plane.kubeconfig_of("gangcheck", account)
        return self._kubeconfigs[account]

    def replica(self, *arguments, **options):
        server = self._start(Server, of_kind(self.objects, "Deployment"), arguments, **options)
        self.balancer.replicas.append(server)
        return server

    def monitor(self, *arguments, **options):
        return self._start(PlainServer, of_kind(self.objects, "Deployment", monitor=True), arguments, **options)

    def retire(self, replica):
        self.balancer.replicas.remove(replica)
        eventually(lambda: replica not in self.balancer.ready)
        replica.kill()

    def await_ready(self, *replicas):
        eventually(lambda: set(replicas) <= set(self.balancer.ready), 60)
        namespace = self.plane.namespace("probe")
        eventually(lambda: self.plane.create(pod(minMember=-1, namespace=namespace), dry=True).status == 422)

    def bundles(self):
        return {
            webhook["clientConfig"].get("caBundle")
            for configuration in self.configurations
            for webhook in self.plane.get(configuration)["webhooks"]
        }


class Installation(Replicas):
    def __init__(self, plane, objects=None):
        super().__init__(plane, objects or shipped())
        # With a ClusterIP, the API server would dial an address that is not ours.
        of_kind(self.objects, "Service")["spec"] = {"type": "ExternalName", "externalName": "localhost"}
        self.applied = self.point_at(self.balancer.port)

    def point_at(self, port):
        for configuration in self.configurations:
            for webhook in configuration["webhooks"] or ():
                webhook["clientConfig"]["service"]["port"] = port
        return self.plane.kubectl("apply", "-f", "-", objects=self.objects)
