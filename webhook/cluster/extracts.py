"""The parts of an object that only a diagnosis reads."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache

from webhook.core.base.shapes import Json, dig, mapping, mappings, sequence, string
from webhook.core.model.mounts import claim_name
from webhook.diagnosis.snapshot.index import one_line
from webhook.diagnosis.snapshot.objects import CLAIM, NODE_CLAIM, NODE_POOL, STORAGE_CLASS, VOLUME, PodDetails

VGPUS_OF_POD = "volcano.sh/vgpu-ids-new"
VGPUS_OF_NODE = "volcano.sh/node-vgpu-register"
_FAILED_STATES = ("failed", "submission_failed", "aborted", "terminated")
_STATE_FIELDS = (("state", "phase"), ("applicationState", "state"), ("jobDeploymentStatus",), ("jobStatus",))


@lru_cache(maxsize=4096)
def parse_time(text: str) -> float | None:
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        return None


@lru_cache(maxsize=1 << 14)
def shared(text: str) -> str:
    """One copy of what many objects repeat. Python 3.12 never frees what `sys.intern` is given."""
    return text


def labels_of(metadata: Json) -> dict[str, str]:
    """Objects with equal labels may share the result, so it must not be changed."""
    labels = mapping(metadata.get("labels"))
    return _shared_labels(tuple(labels), tuple(map(string, labels.values())))


@lru_cache(maxsize=1024)
def _shared_labels(keys: tuple[str, ...], values: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(map(shared, keys), map(shared, values), strict=True))


def pod_details(metadata: Json, spec: Json) -> PodDetails:
    claims, ephemeral = [], []
    for _, volume in mappings(spec.get("volumes")):
        if "persistentVolumeClaim" in volume:
            claims.append(claim_name(volume))
        elif "ephemeral" in volume:
            ephemeral.append(f"{metadata.get('name')}-{volume.get('name')}")
    gates, deletion = spec.get("schedulingGates"), metadata.get("deletionTimestamp")
    return _shared_details(
        tuple(filter(None, claims)),
        tuple(ephemeral),
        tuple(string(gate.get("name")) for _, gate in mappings(gates)) if gates else (),
        parse_time(string(deletion)) if deletion else None,
        tuple(map(string, sequence(metadata.get("finalizers")))) if deletion else (),
        string(dig(metadata, "annotations", VGPUS_OF_POD)),
    )


_shared_details = lru_cache(maxsize=1024)(PodDetails)


def failure_of(workload: Json) -> str:
    """Empty unless it has failed. Each operator has its own place for this: a condition, or a field of the status."""
    status = mapping(workload.get("status"))
    for _, each in mappings(status.get("conditions")):
        if each.get("status") == "True" and string(each.get("type")).lower() in _FAILED_STATES:
            return one_line(string(each.get("message") or each.get("reason"))) or string(each["type"])
    states = (string(dig(status, *path)) for path in _STATE_FIELDS)
    return next((each for each in states if each.lower() in _FAILED_STATES), "")


def _keeping(**parts: tuple[str, ...]) -> Callable[[Json], Json]:
    def kept(obj: Json) -> Json:
        wholes = {part: mapping(obj.get(part)) for part in parts}
        return {part: {key: whole[key] for key in parts[part] if key in whole} for part, whole in wholes.items()}

    return kept


_METADATA = ("name", "namespace", "labels", "deletionTimestamp")
# What is kept of each kind, in the object's own layout.
INFRASTRUCTURE: dict[tuple[str, str], Callable[[Json], Json]] = {
    CLAIM: _keeping(metadata=_METADATA, spec=("volumeName", "storageClassName", "accessModes"), status=("phase",)),
    VOLUME: _keeping(metadata=_METADATA, spec=("nodeAffinity", "storageClassName"), status=("phase",)),
    STORAGE_CLASS: lambda obj: {key: obj.get(key) for key in ("provisioner", "volumeBindingMode", "allowedTopologies")},
    NODE_POOL: _keeping(
        metadata=_METADATA, spec=("template", "limits", "replicas"), status=("resources", "conditions")
    ),
    NODE_CLAIM: _keeping(
        metadata=_METADATA, spec=("taints", "requirements"), status=("nodeName", "allocatable", "conditions")
    ),
}
