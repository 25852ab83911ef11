"""Fills in each role's layout from the cluster: where its volumes are, and who holds its host ports."""

import json
from collections.abc import Collection, Sequence

from webhook.core.base.shapes import Json, string
from webhook.core.model.context import Context
from webhook.core.model.layout import SEPARATOR, Layout, Subset
from webhook.core.model.mounts import Mount, common_mounts, own_mounts, template_mounts, terms_of
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn.anti_affinity import HOSTNAME, checksum
from webhook.core.schedulers.yunikorn.host_ports import avoiding_holders


def in_surroundings(pod_set: PodSet, context: Context, reserved: Collection[str] = ()) -> PodSet:
    """`reserved` has the names of the task groups of the attempt that the pods join."""
    mounts = common_mounts(pod_set, context)
    avoided, _ = avoiding_holders(pod_set, context.port_holders)
    if not (mounts or avoided or pod_set.layout.claim_templates):
        return pod_set
    layout = _by_own_volumes(pod_set, context, reserved)._replace(
        node_terms=tuple(terms_of(mounts)), avoided=tuple(avoided), shares=first_to_share(mounts)
    )
    return pod_set._replace(layout=layout)


def first_to_share(mounts: Sequence[Mount]) -> tuple[str, str] | None:
    """A claim whose volume will be made where the first pod goes, and the topology within which the others reach it."""
    for mount in mounts:
        if mount.is_shared and mount.reach.state == "on-first-use":
            if not mount.is_for_many_nodes:
                return mount.name, HOSTNAME
            if mount.reach.terms:
                return mount.name, string(mount.reach.terms[0]["matchExpressions"][0].get("key"))
    return None


def _by_own_volumes(pod_set: PodSet, context: Context, reserved: Collection[str]) -> Layout:
    """One subset for the pods whose own volumes are in one place. Its name rests on no other pod's claims."""
    layout = pod_set.layout
    if not layout.claim_templates or len(layout.subsets) > 1:
        return layout
    domain = layout.subsets[0].domain if layout.subsets else None
    subsets: dict[str, Subset] = {}
    own = None
    foreseen = {each.name: each.reach for each in template_mounts(pod_set, context)}
    endings = {name.partition(SEPARATOR)[2] for name in reserved}
    # Other claims bind only once their pod has taken its placeholder, or where their class said they would.
    binds_early = any(each.state == "immediate" and not each.terms for each in foreseen.values())
    for pods, mounts in own_mounts(pod_set, context):
        # A claim that binds where its class said it would must not move its pod out of the group that was reserved.
        placed = [each for each in mounts if each.reach.state == "bound"]
        name = _name_of(terms_of([each for each in placed if each.reach.terms != foreseen[each.name].terms]))
        if binds_early and "" in endings and name not in endings:  # it was unbound when its place was reserved
            name = ""
        subset = subsets.get(name) or Subset(name, 0, domain, tuple(terms_of(mounts)))
        subsets[name] = subset._replace(pods=subset.pods + len(pods))
        own = name if layout.own_pod in pods else own
    # A class that names no zones is taken to have one, where the claims that are still unbound will bind too.
    if binds_early and not reserved and len(subsets) == 2 and "" in subsets:
        pods_in_all, place = sum([each.pods for each in subsets.values()]), subsets[max(subsets)].node_terms
        subsets, own = {"": Subset("", pods_in_all, domain, place)}, own and ""
    if not any(each.node_terms for each in subsets.values()):
        return layout
    return layout._replace(subsets=tuple(subsets.values()), own_subset=own)


def _name_of(terms: list[Json]) -> str:
    return checksum(json.dumps(terms, sort_keys=True, default=str)) if terms else ""
