"""What pods may need that no placeholder can reserve."""

from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.text import quote
from webhook.core.model.context import Context
from webhook.core.model.mounts import Mount, common_mounts, knows_every_claim, own_mounts
from webhook.core.model.podset import PodSet

OR_NO_GANG = "or run it without a gang"
_STRANDED = "a pod could be sent to a node that cannot reach its volume"
_ZONAL_PROVISIONERS = (
    "cinder.csi.openstack.org",
    "disk.csi.azure.com",
    "ebs.csi.aws.com",
    "ebs.csi.eks.amazonaws.com",
    "kubernetes.io/aws-ebs",
    "kubernetes.io/azure-disk",
    "kubernetes.io/gce-pd",
    "pd.csi.storage.gke.io",
)


def devices(pod_set: PodSet) -> Iterator[Problem]:
    if pod_set.spec.get("resourceClaims"):
        text = f"{pod_set.label} has resourceClaims, and a placeholder cannot claim a device"
        outcome = "the gang would hold nodes whatever devices they have free"
        remediation = f"Request the devices as an extended resource, such as nvidia.com/gpu, {OR_NO_GANG}"
        yield Problem((*pod_set.path, "spec", "resourceClaims"), text, remediation, on_key=True, outcome=outcome)


def volumes(pod_set: PodSet, context: Context) -> Iterator[Problem]:
    """Those whose place is chosen after the placeholders', and not by it."""
    if not context.storage_classes:
        return
    mounts = common_mounts(pod_set, context)
    mounts += [mount for _, own in own_mounts(pod_set, context) for mount in own]
    for problem in {each.path: each for mount in mounts for each in _unplaced(pod_set, mount)}.values():
        is_sure = knows_every_claim(context)
        yield problem if is_sure or problem.doubtful else problem.doubted("unless its claims are bound already")


def _unplaced(pod_set: PodSet, mount: Mount) -> Iterator[Problem]:
    named = f"{pod_set.label}'s {'claim' if mount.is_shared else 'volume'} {quote(mount.name)}"
    if mount.reach.state == "pre-made":
        text = f"{named} takes a volume that was made in advance, and placeholders cannot tell which nodes have one"
        remediation = f"Bind each claim first, by its volumeName, {OR_NO_GANG}"
        yield Problem(mount.path, text, remediation, outcome=_STRANDED)
    # A shared claim is bound before any pod is given its gang.
    elif not mount.is_shared and mount.may_land_anywhere:
        text = f"the class of {named} makes each volume at once, in a zone of its own choice"
        problem = Problem(mount.path, text, "Use a class with volumeBindingMode: WaitForFirstConsumer")
        if mount.reach.terms:
            yield problem._replace(outcome=_STRANDED)
        elif mount.reach.provisioner in _ZONAL_PROVISIONERS:
            yield problem._replace(outcome=_STRANDED).doubted("if the cluster has several zones")
