"""From a claim to its volume, and from that to the nodes that can reach it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from webhook.core.base.shapes import Json, dig, mapping, mappings, sequence, string
from webhook.core.k8s.placement import required_terms
from webhook.core.k8s.podvalidation import REQUIRED

_MOST_TERMS = 400
_NO_PROVISIONER = "kubernetes.io/no-provisioner"
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_OLDER_CLASS = "volume.beta.kubernetes.io/storage-class"

# on-first-use: the volume is made where the first pod goes. immediate: it is made at once, wherever its class allows.
# pre-made: the claim takes one of the volumes that an administrator has made, which are often local.
State = Literal["bound", "on-first-use", "immediate", "pre-made", "unknown"]


class VolumeReach(NamedTuple):
    """The nodes from which a claim's volume can be mounted."""

    state: State
    terms: list[Json]  # the alternatives of a node affinity; none where any node will do
    provisioner: str = ""


def volume_terms(volume: Json) -> list[Json]:
    terms = [each for _, each in mappings(dig(volume, "spec", "nodeAffinity", "required", "nodeSelectorTerms"))]
    if terms:
        return terms
    # Older volumes have labels instead, which do not bind a node that is in no zone.
    labels = mapping(dig(volume, "metadata", "labels"))
    for level in ("zone", "region"):
        key = f"topology.kubernetes.io/{level}"
        if value := string(labels.get(key) or labels.get(f"failure-domain.beta.kubernetes.io/{level}")):
            within = {"key": key, "operator": "In", "values": value.split("__")}
            return [{"matchExpressions": [each]} for each in (within, {"key": key, "operator": "DoesNotExist"})]
    return []


def class_terms(storage_class: Json) -> list[Json]:
    return [
        {"matchExpressions": [each | {"operator": "In"} for _, each in expressions]}
        for _, topology in mappings(storage_class.get("allowedTopologies"))
        if (expressions := mappings(topology.get("matchLabelExpressions")))
    ]


def claim_facts(claim: Json) -> Json:
    """For a claim, or the template of one. Its `class` is None where it takes the default."""
    spec = mapping(claim.get("spec"))
    named = dig(claim, "metadata", "annotations", _OLDER_CLASS) or spec.get("storageClassName")
    modes = sequence(spec.get("accessModes"))
    return {
        "volume": string(spec.get("volumeName")),
        "class": None if named is None else string(named),
        "is_for_many_nodes": "ReadWriteMany" in modes or "ReadOnlyMany" in modes,
    }


def volume_facts(volume: Json) -> Json:
    return {"terms": volume_terms(volume)}


def class_facts(storage_class: Json) -> Json:
    is_default = dig(storage_class, "metadata", "annotations", _DEFAULT_CLASS) == "true"
    return {
        "terms": class_terms(storage_class),
        "provisioner": string(storage_class.get("provisioner")),
        "waits": storage_class.get("volumeBindingMode") == "WaitForFirstConsumer",
        # Of several defaults, Kubernetes takes the newest.
        "default_since": string(dig(storage_class, "metadata", "creationTimestamp")) if is_default else None,
    }


def reach_of(claim: Json, volumes: Mapping[str, Json], classes: Mapping[str, Json]) -> VolumeReach:
    """The arguments hold what `claim_facts`, `volume_facts` and `class_facts` keep of each object."""
    if claim["volume"]:
        volume = volumes.get(claim["volume"])
        return VolumeReach("unknown", []) if volume is None else VolumeReach("bound", volume["terms"])
    name = claim["class"]
    if name is None:
        defaults = [(each["default_since"], key) for key, each in classes.items() if each["default_since"] is not None]
        name = max(defaults)[1] if defaults else ""
    found = classes.get(name)
    if found is None:
        return VolumeReach("unknown", [])
    if found["provisioner"] == _NO_PROVISIONER:
        return VolumeReach("pre-made" if found["waits"] else "unknown", [])
    return VolumeReach("on-first-use" if found["waits"] else "immediate", found["terms"], found["provisioner"])


def both(left: list[Json], right: list[Json]) -> list[Json]:
    """The alternatives that meet one of each list. Where those would be too many, only the first list's."""
    if not left or not right or left == right or len(left) * len(right) > _MOST_TERMS:
        return left or right
    return [_joined(one, other) for one in left for other in right]


def _joined(one: Json, other: Json) -> Json:
    joined: Json = {}
    for field in ("matchExpressions", "matchFields"):
        first = sequence(one.get(field))
        if entries := first + [each for each in sequence(other.get(field)) if each not in first]:
            joined[field] = entries
    return joined


def restricted(holder: Json, terms: list[Json]) -> Json:
    """A pod spec or a task group, kept to the nodes that also meet one of these terms."""
    if not terms:
        return holder
    affinity = mapping(holder.get("affinity"))
    required = {REQUIRED: {"nodeSelectorTerms": both(required_terms(holder), terms)}}
    return holder | {"affinity": affinity | {"nodeAffinity": mapping(affinity.get("nodeAffinity")) | required}}
