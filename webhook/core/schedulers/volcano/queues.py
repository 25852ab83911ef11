"""What is kept of a Volcano Queue."""

from webhook.core.base.shapes import Json, dig, mapping, string
from webhook.core.model.context import ClusterKind


def _facts(queue: Json) -> Json:
    return {
        "capability": mapping(dig(queue, "spec", "capability")),
        "parent": string(dig(queue, "spec", "parent")),
        "state": string(dig(queue, "status", "state")),
    }


VOLCANO_QUEUES = ClusterKind("volcano_queues", "scheduling.volcano.sh/v1beta1", "Queue", False, _facts)
