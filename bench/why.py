"""`gangcheck why` on a full cluster of 50,000 pods and 5,000 nodes."""

import json
import re
from functools import cache
from typing import NamedTuple

import yaml

from bench.apiserver import Handler, serving
from bench.lint import growth_row
from bench.measure import HERE, Row, installed, run_process
from tests.support.objects import annotated, merged, queues
from tests.support.tools import run
from webhook.core.k8s.names import plural_of
from webhook.core.schedulers.yunikorn import keys

PODS = 50_000
MEMBERS = 20
_TIME = "2027-01-01T00:00:00Z"
_MEMORY = "1@G@Ki"  # no two gangs are alike
_CAPTURED = json.loads((HERE / "review.json").read_text())["request"]["object"]


def _templates():
    """@G@ stands for a gang's number, @S@ for its namespace's, @P@ for a pod's and @N@ for a node's."""
    size = {"cpu": "1", "memory": _MEMORY}
    placement = {field: _CAPTURED["spec"][field] for field in ("nodeSelector", "tolerations")}
    groups = json.dumps([{"name": "workers", "minMember": MEMBERS, "minResource": size} | placement])
    [container] = _CAPTURED["spec"]["containers"]
    mount = {"name": "kube-api-access-@P@", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
    template = {
        "metadata": {
            "labels": {keys.APP_ID: "app-@G@", "batch.kubernetes.io/job-name": "job-@G@"},
            "annotations": {keys.TASK_GROUPS: groups, keys.TASK_GROUP_NAME: "workers"},
        },
        "spec": _CAPTURED["spec"]
        | {"containers": [container | {"resources": {"requests": size}, "volumeMounts": [mount]}]},
    }

    def named(api_version, kind, name, **fields):
        metadata = {"name": name, "namespace": "team-@S@", "uid": f"uid-{name}", "creationTimestamp": _TIME}
        return merged({"apiVersion": api_version, "kind": kind, "metadata": metadata}, fields)

    def conditions(*types):
        return [{"type": each, "status": "True", "lastProbeTime": None, "lastTransitionTime": _TIME} for each in types]

    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "job-@G@", "uid": "uid-job-@G@", "controller": True}
    own = {"labels": {"batch.kubernetes.io/job-completion-index": "i@P@"}, "ownerReferences": [owner]}
    pending = merged(named("v1", "Pod", "job-@G@-@P@", **template), {"metadata": own, "status": {"phase": "Pending"}})
    started = {"name": "driver", "containerID": "containerd://@P@", "state": {"running": {"startedAt": _TIME}}}
    status = {
        "phase": "Running",
        "conditions": conditions(
            "PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"
        ),
        "containerStatuses": [started],
    }
    node_status = {
        "allocatable": {"cpu": "8", "memory": "2@N@Mi", "pods": "110"},
        "conditions": conditions("Ready"),
        "images": [{"names": [f"images.example/app-{n}@sha256:{'0' * 64}"], "sizeBytes": 10**9} for n in range(25)],
    }
    labels = {"pool": "spark", "kubernetes.io/hostname": "node-@N@"} | {
        f"example.com/label-{n}": "x" for n in range(15)
    }
    about = {"apiVersion": "v1", "kind": "Pod", "name": "job-@G@-@P@"}
    data = {"queues.yaml": yaml.dump(queues(resources={"max": {"vcore": PODS}}))}
    return {
        "running": merged(pending, {"spec": {"nodeName": "node-@N@"}, "status": status}),
        "pending": pending,
        "placeholder": annotated(merged(pending, {"metadata": {"name": "tg-@G@-@P@"}}), {keys.PLACEHOLDER: "true"}),
        "job": named("batch/v1", "Job", "job-@G@", spec={"parallelism": MEMBERS, "template": template}),
        "node": named("v1", "Node", "node-@N@", metadata={"namespace": None, "labels": labels}, status=node_status),
        "event": named(
            "v1", "Event", "e-@P@", involvedObject=about, reason="GangScheduling", action="GangReservationComplete"
        ),
        "config": named("v1", "ConfigMap", "yunikorn-configs", metadata={"namespace": "yunikorn"}, data=data),
        "namespace": named("v1", "Namespace", "team-@S@", metadata={"namespace": None}),
    }


_TEMPLATES = _templates()


class Item(NamedTuple):
    template: str
    gang: int = 0
    pod: int = 0
    node: int = 0

    @property
    def namespace(self):
        return "yunikorn" if self.template == "config" else f"team-{self.gang % 50}"

    def spelt(self, layout="compact"):
        text = _laid_out(self.template, layout).replace("@S@", str(self.gang % 50))
        return text.replace("@G@", f"{self.gang:06}").replace("@P@", str(self.pod)).replace("@N@", f"{self.node:05}")


@cache
def _laid_out(name, layout):
    """As the API server and kubectl write an item."""
    obj = json.loads(json.dumps(_TEMPLATES[name]))
    if layout == "yaml":
        return yaml.dump([obj], Dumper=yaml.CSafeDumper)
    if layout == "json":
        return re.sub("(?m)^", " " * 8, json.dumps(obj, indent=4, sort_keys=True))
    obj["metadata"]["managedFields"] = _CAPTURED["metadata"]["managedFields"]
    return json.dumps(obj, separators=(",", ":"))


def cluster_items(pods):
    """Four fifths of the pods fill every node. The rest are waiting gangs, with their placeholders."""
    running, waiting = pods * 4 // 5 // MEMBERS, pods // 5 // (2 * MEMBERS)
    items = [Item("config"), *(Item("namespace", number) for number in range(50))]
    items += [Item("node", node=number) for number in range(pods // 10)]
    for gang in range(waiting + running):
        members = range(gang * MEMBERS, (gang + 1) * MEMBERS)
        items.append(Item("job", gang))
        if gang < waiting:
            items += [Item(template, gang, pod) for template in ("pending", "placeholder") for pod in members]
        else:
            items += [Item("running", gang, pod, pod % (pods // 10)) for pod in members]
            items.append(Item("event", gang, members[0]))
    return items


class ApiServer(Handler):
    def answer(self, path, query):
        if path == "/apis":
            version = {"groupVersion": "batch/v1"}
            self.send(json.dumps({"groups": [{"name": "batch", "preferredVersion": version, "versions": []}]}))
        else:
            self.send_page(query, self.server.select(path, query.get("fieldSelector", "")), Item.spelt)


def selecting(items):
    @cache
    def select(path, selector):
        inside, outside = re.search("namespaces/(.*)/", path), re.search("namespace!=([^,]*)", selector)
        if re.search("name=(?!yunikorn-configs)", selector):
            return []
        templates = {name for name, obj in _TEMPLATES.items() if path.endswith("/" + plural_of(obj["kind"]))}
        chosen = [item for item in items if item.template in templates and (not inside or item.namespace == inside[1])]
        return [item for item in chosen if not outside or item.namespace != outside[1]]

    return select


def write_dump(path, items, layout):
    with open(path, "w") as file:
        file.write("apiVersion: v1\nitems:\n" if layout == "yaml" else '{\n    "apiVersion": "v1",\n    "items": [\n')
        for item in items:
            file.write(item.spelt(layout) + (",\n" if layout == "json" and item is not items[-1] else ""))
        file.write("kind: List\n" if layout == "yaml" else '\n    ],\n    "kind": "List"\n}\n')
    return path


def _rows(source, small, large):
    one = [installed(), "why", "job/job-000000", "-n", "team-0", *large]
    assert run(*one, check=False).stdout.startswith("Job team-0/job-000000 is waiting: nodes-full")
    seconds, megabytes = run_process(one, codes=(1,))
    yield Row(f"why for one gang of {PODS:,} pods, {source}", "", seconds, "s")
    yield Row(f"why for one gang of {PODS:,} pods, {source}, memory", "", megabytes, "MB")
    measured = [run_process([installed(), "why", "-A", *each], codes=(1,)) for each in (small, large)]
    yield growth_row(f"why -A, {PODS // 10:,} to {PODS:,} pods, {source}", *measured)


def at_scale(folder):
    small, large = cluster_items(PODS // 10), cluster_items(PODS)
    with (
        serving(folder / "small", ApiServer, select=selecting(small)) as few,
        serving(folder / "large", ApiServer, select=selecting(large)) as many,
    ):
        yield from _rows("through the API", ["--kubeconfig", few], ["--kubeconfig", many])
    for layout in ("json", "yaml"):
        few, many = write_dump(folder / "small.dump", small, layout), write_dump(folder / "large.dump", large, layout)
        yield from _rows(f"from {many.stat().st_size >> 20} MB of {layout.upper()}", ["--from", few], ["--from", many])
