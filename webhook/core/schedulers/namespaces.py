"""What is kept of a Namespace: the annotations that any scheduler reads."""

from webhook.core.base.shapes import Json, dig, mapping, string
from webhook.core.model.context import ClusterKind

_READ = ("yunikorn.apache.org/", "scheduling.volcano.sh/queue-name")


def _annotations(namespace: Json) -> Json:
    annotations = mapping(dig(namespace, "metadata", "annotations"))
    return {key: string(value) for key, value in annotations.items() if key.startswith(_READ)}


NAMESPACES = ClusterKind("namespaces", "v1", "Namespace", False, _annotations)
