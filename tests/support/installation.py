"""The shipped manifests on a real control plane, with local processes for their pods."""

import contextlib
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


def of_kind(objects, kind):
    return next(each for each in objects if each["kind"] == kind)


class Installation(contextlib.ExitStack):
    def __init__(self, plane, objects=None):
        super().__init__()
        self.plane = plane
        self.objects = objects or shipped()
        self.balancer = Balancer()
        self.callback(self.balancer.close)
        self.configurations = [each for each in self.objects if each["kind"].endswith("WebhookConfiguration")]
        self.secret = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": "gangcheck", "name": "gangcheck-tls"},
        }
        # With a ClusterIP, the API server would dial an address that is not ours.
        of_kind(self.objects, "Service")["spec"] = {"type": "ExternalName", "externalName": "localhost"}
        self.applied = self.point_at(self.balancer.port)
        self._kubeconfig = plane.kubeconfig_of("gangcheck", "gangcheck")

    def point_at(self, port):
        for configuration in self.configurations:
            for webhook in configuration["webhooks"] or ():
                webhook["clientConfig"]["service"]["port"] = port
        return self.plane.kubectl("apply", "-f", "-", objects=self.objects)

    def replica(self, *arguments, **options):
        """Start the Deployment's own command, with its ServiceAccount's rights."""
        container = of_kind(self.objects, "Deployment")["spec"]["template"]["spec"]["containers"][0]
        assert container["command"] == ["gangcheck"]
        environment = os.environ | {"KUBECONFIG": str(self._kubeconfig)}
        server = Server(*container["args"], *arguments, command=[GANGCHECK], env=environment, **options)
        self.push(server)
        self.balancer.replicas.append(server)
        return server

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
