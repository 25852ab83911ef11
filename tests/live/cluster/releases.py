"""Takes the CRDs, ConfigMaps and webhooks from a release's manifest. Its Deployments run as local processes."""

import base64
import socket

import yaml

from tests.live.cluster.plane import accepted
from tests.live.programs import released


class Release:
    def __init__(self, plane, manifest):
        self.plane = plane
        self.objects = [each for each in yaml.load_all(released(manifest).read_text(), yaml.CSafeLoader) if each]

    def of_kind(self, *kinds):
        return [each for each in self.objects if each["kind"] in kinds]

    def arguments(self, program):
        """Those of the Deployment whose name has this word."""
        [deployment] = [each for each in self.of_kind("Deployment") if program in each["metadata"]["name"]]
        return deployment["spec"]["template"]["spec"]["containers"][0].get("args", [])

    def install(self, webhook_port=None):
        """No Service is made: each webhook is called at a URL on loopback, with the control plane's certificate."""
        # A chart may render one CRD twice.
        definitions = {each["metadata"]["name"]: each for each in self.of_kind("CustomResourceDefinition")}.values()
        configurations = self.of_kind("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
        webhooks = [webhook for each in configurations for webhook in each["webhooks"]]
        webhooks += filter(None, (each["spec"].get("conversion", {}).get("webhook") for each in definitions))
        bundle = base64.b64encode((self.plane.folder / "pki/ca.crt").read_bytes()).decode()
        for webhook in webhooks:
            path = webhook["clientConfig"]["service"]["path"]
            webhook["clientConfig"] = {"url": f"https://127.0.0.1:{webhook_port}{path}", "caBundle": bundle}
        for obj in [*definitions, *configurations]:
            accepted(self.plane.create(obj))
        for spec in (each["spec"] for each in definitions):
            [version] = [each["name"] for each in spec["versions"] if each["storage"]]
            path = f"/apis/{spec['group']}/{version}/{spec['names']['plural']}"
            self.plane.wait_for(lambda path=path: self.plane.send("GET", path).ok)
        return self


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
