"""One reading of the cluster, for `audit` and `explain --cluster`."""

from collections.abc import Callable
from typing import Any, TypedDict

import msgspec

from webhook.cluster.api import Api, ApiError, collection
from webhook.cluster.mirror import Mirror
from webhook.core.base.shapes import Json
from webhook.core.k8s.nodes import Nodes
from webhook.core.model.context import Context
from webhook.core.schedulers.registry import SCHEDULERS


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
    api: Api, base: Context, yunikorn_namespace: str, namespace: str | None, note: Callable[[str], None]
) -> Context:
    """Whatever may not be read is noted, and its rules are skipped."""
    mirror = Mirror(api, tuple(SCHEDULERS), yunikorn_namespace, base, namespace)
    mirror.load()
    for name, (_, cause) in mirror.conditions.items():
        if mirror.is_amiss(name):
            note(f"not checked against {name.replace('_', ' ')}: {cause}")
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
    return mirror.context._replace(nodes=Nodes(nodes.values()), queues_are_refused=False)
