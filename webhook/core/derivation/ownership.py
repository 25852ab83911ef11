"""From a pod's metadata to the workload and the run that it belongs to."""

from webhook.core.base.shapes import Json, mapping, string
from webhook.core.kinds.registry import KINDS, kind_of
from webhook.core.model.kind import Kind
from webhook.core.model.owner_tracing import Ownership, OwnerTracing

# The kinds that the webhook reads.
OWNER_KINDS = [kind for kind in KINDS.values() if kind.owner_tracing and kind.owner_tracing.trace]
_NEAREST_LAST = sorted(OWNER_KINDS, key=lambda kind: not (kind.owner_tracing and kind.owner_tracing.is_indirect))
_DIRECT = [kind for kind in OWNER_KINDS if kind.owner_tracing and not kind.owner_tracing.is_indirect]


def owner_tracing_of(owner: Json) -> OwnerTracing:
    kind = kind_of(owner)
    return (kind.owner_tracing if kind else None) or OwnerTracing()


def tracing_of(ownership: Ownership) -> OwnerTracing:
    return owner_tracing_of({"apiVersion": ownership.owner.api_version, "kind": ownership.owner.kind})


def trace(metadata: Json) -> Ownership | None:
    return _trace(metadata, _NEAREST_LAST)


def trace_controller(metadata: Json) -> Ownership | None:
    """To the workload that makes the pod itself, whatever its labels say of one above that."""
    return _trace(metadata, _DIRECT)


def _trace(metadata: Json, kinds: list[Kind]) -> Ownership | None:
    labels = mapping(metadata.get("labels"))
    for kind in kinds:
        if kind.owner_tracing and kind.owner_tracing.trace and (ownership := kind.owner_tracing.trace(metadata)):
            run = [(key, string(labels.get(key))) for key in kind.run.labels]
            return ownership._replace(run=tuple((dict(run) | dict(ownership.run)).items()))
    return None
