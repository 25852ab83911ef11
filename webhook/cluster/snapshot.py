"""One reading of the cluster, for `audit` and `explain --cluster`."""

from collections.abc import Callable, Collection
from typing import Any, TypedDict

import msgspec

from webhook.cluster.api import Api, ApiError, collection
from webhook.cluster.feeds import Facts, feed_of, get_namespace
from webhook.cluster.mirror import Mirror
from webhook.core.base.shapes import Json
from webhook.core.k8s.nodes import Nodes
from webhook.core.model.context import NAMESPACES, ClusterKind, Context
from webhook.core.schedulers.registry import CLUSTER_KINDS, SCHEDULERS


class _Metadata(TypedDict, total=False):
    name: str
    labels: Any


class _Status(TypedDict, total=False):
    allocatable: Any


class _Node(TypedDict, total=False):
    """Leaves out the list of images, which is most of a node."""

    metadata: _Metadata
    spec: Any
    status: _Status


def snapshot(
    api: Api, base: Context, yunikorn_namespace: str, namespaces: Collection[str] | None, note: Callable[[str], None]
) -> Context:
    """For the objects of these namespaces, or of all. Whatever may not be read is noted, and its rules are skipped."""
    only = next(iter(namespaces)) if namespaces and len(namespaces) == 1 else None
    mirror = Mirror(api, tuple(SCHEDULERS), yunikorn_namespace, base, only)
    mirror.load()
    context = mirror.context
    within_namespaces = {kind.field: kind for kind in CLUSTER_KINDS if kind.namespaced or kind is NAMESPACES}
    for name, (condition, cause) in mirror.conditions.items():
        causes = [cause] if mirror.is_amiss(name) else []
        if namespaces and condition == "unreadable" and name in within_namespaces:
            found, causes = _from_each(api, within_namespaces[name], namespaces)
            fields: dict[str, Any] = {name: found}
            context = context._replace(**fields)
        for each in causes:
            note(f"not checked against {name.replace('_', ' ')}: {each}")
    nodes: dict[str, Json] = {}
    decode = msgspec.json.Decoder(_Node).decode

    def take(item: msgspec.Raw) -> None:
        node = decode(item)
        nodes[node["metadata"]["name"]] = dict(node)

    try:
        api.list(collection("v1", "Node"), take)
    except ApiError as error:
        if error.status != 403:
            raise
        note(f"not checked against nodes: {error}")
    # The note has said what is wrong with the ConfigMap, so no gang need repeat it.
    return context._replace(nodes=Nodes(nodes.values()), queues_are_refused=False)


def _from_each(api: Api, kind: ClusterKind, namespaces: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """With rights within these namespaces alone: the Context field, and each refusal."""
    facts: Facts = {}
    refusals = []
    for namespace in sorted(namespaces):
        try:
            if kind.namespaced:
                feed_of(kind, namespace).read(api, facts)
            else:
                facts["", namespace] = kind.facts(get_namespace(api, namespace))
        except ApiError as error:
            if error.status == 403:
                refusals.append(str(error))
            elif error.status != 404:
                raise
    return kind.arrange(facts.items()), refusals
