"""Patches for a workload, a pod or a container that many cases use."""

from tests.live.workloads import HOST, ZONE

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GATED = {"schedulingGates": [{"name": "example.com/admit"}]}
HOST_PORT = {"ports": [{"containerPort": 9000, "hostPort": 9000}]}
MOUNTS_DATA = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
TAINT = {"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}
TOLERANT = {"tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}]}
NO_LEADER_TEMPLATE = {"leaderWorkerTemplate": {"leaderTemplate": None}}
EXCLUSIVE = {
    "JobSet": {"alpha.jobset.sigs.k8s.io/exclusive-topology": ZONE},
    "LeaderWorkerSet": {"leaderworkerset.sigs.k8s.io/exclusive-topology": ZONE},
}


def _term(app, key):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}


def near(app, key=ZONE):
    return {"affinity": {"podAffinity": {REQUIRED: [_term(app, key)]}}}


def away_from(app, key=HOST):
    return {"affinity": {"podAntiAffinity": {REQUIRED: [_term(app, key)]}}}


def spread(app, key=ZONE):
    return {"topologySpreadConstraints": [_term(app, key) | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]}


def nodes_with(key, *values):
    return {"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": "In", "values": list(values)}]}]}


def on_nodes_with(key, *values):
    return {"affinity": {"nodeAffinity": {REQUIRED: nodes_with(key, *values)}}}


def init_container(cpu, **fields):
    container = {"name": "helper", "image": "example.com/helper:1", "resources": {"requests": {"cpu": cpu}}}
    return {"initContainers": [container | fields]}
