"""What `gangcheck plan` says of some objects in a made-up cluster."""

import json

from tests.support.fronts import cli, save
from tests.support.objects import job, merged, sized
from tests.support.played import at, node, pods
from tests.support.stuck import dump
from webhook.core.schedulers.yunikorn import keys

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
_NOW = {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": at(600)}]}


def plan(*arguments):
    outcome = cli("plan", "-o", "json", *arguments)
    assert outcome.code != 2, outcome.err
    return json.loads(outcome.out) | {"code": outcome.code}


def flat(items):
    return [each for item in items for each in (item if isinstance(item, list) else [item])]


def machine(name="n", cpu="8", zone="a", **patch):
    """Its heartbeat sets the present to ten minutes after the other objects were made."""
    return merged(node(name, cpu, metadata={"labels": {HOST: name, ZONE: zone}}, status=_NOW), patch)


def cluster_file(folder, cluster):
    """A dump with no pod would leave open who holds the nodes."""
    ended = pods(job(name="ended", namespace="system", app="ended"), None, status={"phase": "Succeeded"})
    return dump(folder, [*flat(cluster), *ended])


def planned(folder, cluster, *objects, options=()):
    return plan(save(folder / "new.yaml", *flat(objects)), "--from", cluster_file(folder, cluster), *options)


def answers(report):
    return [(each["verdict"], each["cause"]) for each in report["gangs"]]


def automatic(name="train", size=3, cpu="1", queue=None, minimum=None, namespace="ml", **spec):
    """A Job with an automatic gang. The keywords go into its pods' spec."""
    annotations = dict.fromkeys(keys.GANG_ANNOTATIONS) | {keys.GANG: "auto", keys.MIN_MEMBER: minimum and str(minimum)}
    metadata = {"labels": {keys.APP_ID: None, keys.QUEUE: queue, "app": name}, "annotations": annotations}
    template = {"metadata": metadata, "spec": spec}
    return merged(
        sized(job(name=name, namespace=namespace, parallelism=size), cpu=cpu), {"spec": {"template": template}}
    )


def volcano_job(name="train", queue="a", minimum=None, pod=None, **tasks):
    """Each task is given as its replicas and their cpu."""

    def task(role, replicas, cpu):
        spec = {"containers": [{"name": "c", "image": "x", "resources": {"requests": {"cpu": str(cpu)}}}]} | (pod or {})
        return {"name": role, "replicas": replicas, "template": {"metadata": {"labels": {"app": name}}, "spec": spec}}

    spec = {"queue": queue, "minAvailable": minimum, "tasks": [task(role, *size) for role, size in tasks.items()]}
    metadata = {"name": name, "namespace": "ml"}
    return merged({"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": metadata}, {"spec": spec})


def setting(kind, name="q", namespace="ml", **fields):
    return merged({"apiVersion": "v1", "kind": kind}, {"metadata": {"name": name, "namespace": namespace}} | fields)


def term(app, key=HOST):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}


def affinity(kind, app, key=HOST):
    return {"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term(app, key)]}}}
