"""Reads tests/fixtures: one file for each rule or family of workloads, each a list of cases.

A case varies the minimal valid pod with `group` (a merge patch on its one group), `groups` (the whole
annotation), `job` (a patch on a Job around it) or `pod`; or it gives `objects`. It may add `queues`,
`cluster` objects and `nodes`. It expects its file's rule alone, unless it lists what it `finds`.
"""

import json
from typing import NamedTuple

import yaml

from tests.support import objects
from tests.support.fronts import save
from tests.support.tools import ROOT
from webhook.config.settings import load_queues
from webhook.core.k8s.nodes import Nodes
from webhook.core.model.context import Context
from webhook.core.policy import DEFAULT_POLICY
from webhook.lint.checker import Checker
from webhook.yamltext.source import read


class Case(NamedTuple):
    topic: str
    fields: dict

    @property
    def id(self):
        return f"{self.topic}: {self.fields['case']}"

    @property
    def finds(self):
        return sorted(self.fields.get("finds", [self.topic]))

    @property
    def objects(self):
        fields = self.fields
        if "objects" in fields:
            return [
                _expand({"metadata": {"name": f"o{n}", "namespace": "ml"}}, each)
                for n, each in enumerate(fields["objects"])
            ]
        base = objects.job if "job" in fields else objects.pod
        groups = fields.get("groups", [objects.merged(objects.GROUP, fields.get("group", {}))])
        return [_expand(base(groups), fields.get("job") or fields.get("pod", {}))]


def _expand(base, patch):
    return objects.merged(base, _shorthand(patch))


def _shorthand(value):
    """`yk/` is YuniKorn's prefix, `template: gang` the minimal template, and a list of groups is written as JSON."""
    if isinstance(value, list):
        return list(map(_shorthand, value))
    if not isinstance(value, dict):
        return objects.template() if value == "gang" else value
    return {
        key.replace("yk/", "yunikorn.apache.org/"): json.dumps(each)
        if key.endswith("yk/task-groups") and isinstance(each, list)
        else _shorthand(each)
        for key, each in value.items()
    }


CASES = [
    Case(path.stem, fields)
    for path in sorted((ROOT / "tests/fixtures").rglob("*.yaml"))
    for fields in yaml.load(path.read_text(), yaml.CSafeLoader)
]


def saved(case, folder):
    """The arguments that lint the case."""
    save(folder / "cluster.yaml", *case.fields.get("cluster", ()))
    arguments = [save(folder / "case.yaml", *case.objects), "cluster.yaml"]
    if "queues" in case.fields:
        settings = case.fields["queues"]
        arguments += [
            "--queues",
            save(folder / "queues.yaml", settings if "partitions" in settings else objects.queues(**settings)),
        ]
    return arguments


def checker_of(case, folder):
    saved(case, folder)
    context = load_queues("queues.yaml") if "queues" in case.fields else Context()
    checker = Checker(DEFAULT_POLICY, context._replace(nodes=Nodes(case.fields.get("nodes", ()))))
    for name in ("case.yaml", "cluster.yaml"):
        checker.add(read(name))
    return checker
