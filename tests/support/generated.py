"""The files that are made from others. `make generated` writes them, and a test catches drift."""

import re

import yaml

from tests.support.reference_pages import metrics_page, options_page, table
from tests.support.settings_schema import settings_schema
from tests.support.snapshots import TOPICS, snapshot
from tests.support.tools import ROOT, run, tool
from webhook.chart import registry
from webhook.cli.rules import reference_page
from webhook.core.rules.registry import RULES
from webhook.diagnosis.causes.table import CAUSES


def render_chart(*options):
    command = [
        tool("helm"),
        "template",
        "gangcheck",
        ROOT / "manifests/chart",
        "--namespace=gangcheck",
        "--kube-version=1.34.0",
    ]
    return run(*command, *options).stdout


def _install_file(name, *options):
    header = f"# Made from manifests/chart by `make generated`. Name your own image, then: kubectl apply -f {name}\n"
    lines = (ROOT / "manifests/namespace.yaml").read_text().splitlines() + render_chart(*options).splitlines()
    # Helm's versions differ in the blank lines that they leave.
    return header + "".join(line + "\n" for line in lines if line.strip())


def _why_page():
    """Only its table of causes is generated."""
    causes = table(["Cause", "Meaning"], [(f"`{cause.name}`", f"{cause.meaning}.") for cause in CAUSES.values()])
    page = (ROOT / "docs/reference/why.md").read_text()
    before, after = re.split(r"\| Cause \| Meaning \|\n(?:\|.*\n)+", page)
    return before + causes + after


GENERATED = {
    "manifests/chart/templates/_registry.tpl": registry.template,
    "manifests/chart/rules.yaml": lambda: (
        "# Made from webhook/core/rules by `make generated`.\n"
        + yaml.safe_dump({name: rule.severity for name, rule in RULES.items()})
    ),
    "docs/reference/rules.md": reference_page,
    "docs/reference/options.md": options_page,
    "docs/reference/metrics.md": metrics_page,
    "docs/gangcheck.schema.json": settings_schema,
    "docs/reference/why.md": _why_page,
    "manifests/install.yaml": lambda: _install_file("install.yaml"),
    "certs/install-cert-manager.yaml": lambda: _install_file(
        "install-cert-manager.yaml", "--set=certificates.source=cert-manager"
    ),
}

if __name__ == "__main__":
    for path, make in GENERATED.items():
        (ROOT / path).write_text(make())
    for topic in TOPICS:
        (ROOT / f"tests/snapshots/{topic}.txt").write_text(snapshot(topic))
