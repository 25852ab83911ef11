"""What the rules read of a pod that already exists."""

import msgspec

from webhook.admission import podview

_NO_NODE = msgspec.Raw(b"null")


def project(pod: podview.PodView) -> bytes:
    """Without the node that it was bound to, so that a gang's pods still look alike and share one copy."""
    spec = pod.spec and msgspec.structs.replace(pod.spec, nodeName=_NO_NODE)
    return podview.project(podview.PodView(pod.metadata, spec))
