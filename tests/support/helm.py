"""Helm against a test control plane."""

import shutil

from tests.support.tools import ROOT, run, tool


def helm(plane, *arguments):
    return run(tool("helm"), *arguments, "--namespace=gangcheck", f"--kubeconfig={plane.kubeconfig}").stdout


def local_chart(folder, port, source=ROOT / "manifests/chart"):
    """A copy whose webhooks call this port on localhost. With a ClusterIP, they would dial an address not ours."""
    shutil.copytree(source, folder)
    for name, old, new in (
        ("service.yaml", "spec:\n  selector:", "spec:\n  type: ExternalName\n  externalName: localhost\n  selector:"),
        ("_webhooks.tpl", "port: 443", f"port: {port}"),
    ):
        template = folder / "templates" / name
        assert template.read_text().count(old) == 1
        template.write_text(template.read_text().replace(old, new))
    return folder
