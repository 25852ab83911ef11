"""Lists as much of the cluster as the files bear on, and as the user may see."""

from webhook.cluster.api import ApiError
from webhook.cluster.listing import Lister
from webhook.cluster.store import ObjectStore
from webhook.core.model.context import Context
from webhook.core.model.mounts import wanted_by
from webhook.diagnosis.snapshot.objects import OTHER_WORKLOADS, Snapshot
from webhook.plan.answers import PlanError
from webhook.plan.proposal import Proposal


def read_cluster(lister: Lister, store: ObjectStore, proposal: Proposal, own_namespace: str) -> Snapshot:
    """Raises ApiError and PlanError."""
    namespaces = sorted(proposal.namespaces) or [own_namespace]
    pod_sets = [each for workload in proposal.checker.workloads(Context()) for each in workload.pod_sets]
    has_listed_all = (proposal.reaches_every_namespace or len(namespaces) > 1) and _list_everywhere(lister)
    if not has_listed_all:
        store.namespace = namespaces[0]
        lister.list_other_namespaces()
    # A role may grant some kinds in every namespace, and others only in these.
    for store.namespace in namespaces if lister.refusals or not has_listed_all else ():
        try:
            lister.list_workloads()
        except ApiError as error:
            if error.status != 403 or proposal.namespaces:
                raise
            where = f"neither in every namespace nor in '{own_namespace}'"
            raise PlanError(f"you may list pods {where}. Name a namespace of yours with -n") from None
    lister.list_settings([] if has_listed_all else namespaces, every_namespace_object=True)
    lister.list_nodes()
    lister.list_obstacles()
    if wanted_by(pod_sets):
        lister.list_storage()
    # Only the diagnosis of what is live already reads events.
    for store.namespace in sorted(
        {ref.namespace for ref in proposal.workloads if ref in store.objects or ref in store.pods}
    ):
        lister.list_events()
    store.namespace = None  # the files may be about to create it
    return lister.snapshot()


def _list_everywhere(lister: Lister) -> bool:
    try:
        lister.list_workloads()
    except ApiError as error:
        if error.status != 403:
            raise
        lister.refusals[OTHER_WORKLOADS] = [error]
        return False
    return True
