"""What a plan cannot check of a gang. While any is left, it does not say that the gang would start."""

import re
from collections.abc import Iterator, Mapping, Sequence

from webhook.core.base.shapes import Json, dig, mappings, sequence, string
from webhook.core.base.text import plain, quote
from webhook.core.k8s.placement import repelling_terms, selector_requirements
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.model.mounts import common_mounts, own_mounts
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.context import yunikorn_in
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.capacity import vgpus
from webhook.diagnosis.snapshot import objects
from webhook.diagnosis.snapshot.objects import Pod, Snapshot, resource_name
from webhook.plan import pod_security
from webhook.plan.manifest_faults import is_completed_later, is_harmless, rejections
from webhook.plan.new_pods import labels_of
from webhook.plan.planned_gangs import PlannedGang
from webhook.plan.proposal import ref_of

VOLCANO_QUEUES = resource_name("scheduling.volcano.sh", "Queue")
UNREADABLE = "what it would ask for: some of its values cannot be read"
_KUEUE_LABEL = "kueue.x-k8s.io/queue-name"
# Any other value of managedBy hands a workload to another controller, such as MultiKueue.
_OWN_CONTROLLER = re.compile(r"(kubernetes\.io|jobset\.sigs\.k8s\.io|ray\.io|(trainer\.)?kubeflow\.org)/")
_MANAGED_BY = (("managedBy",), ("runPolicy", "managedBy"), ("jobTemplate", "spec", "managedBy"))
_FOR_ALL = {
    "pods": "who holds the nodes and the queues",
    objects.NODES: "whether the nodes have room",
    objects.OTHER_PODS: "who else holds its queue or its nodes",
    "resourcequotas": "whether a quota would refuse its pods",
    "limitranges": "whether a LimitRange would refuse or resize its pods",
    "namespaces": "what its namespace sets or enforces",
}
_BY_SCHEDULER = {
    YUNIKORN.name: {objects.QUEUES: "whether its queue would take it, and has room"},
    VOLCANO.name: {
        VOLCANO_QUEUES: "whether its queue exists, is open and has room",
        objects.VOLCANO_CONFIG: "which of Volcano's plugins are on",
    },
}
_BY_FIELD = {
    "priorityClassName": {resource_name("scheduling.k8s.io", "PriorityClass"): "whether its priority class exists"},
    "runtimeClassName": {resource_name("node.k8s.io", "RuntimeClass"): "what its runtime class adds to its pods"},
}
_PLACEMENT = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priorityClassName", "volumes")
# Labels that controllers and operators put on their pods.
_ADDED_LABEL = re.compile(
    r"job-name|-hash$|^controller-|^spark-|(?<!app\.)kubernetes\.io/|(k8s\.io|kubeflow\.org|ray\.io|volcano\.sh)/"
)


def not_seen(questions: Mapping[str, str], unseen: Mapping[str, str]) -> Iterator[str]:
    return (f"{what}: {name} ({unseen[name]})" for name, what in questions.items() if name in unseen)


def unseen_for(planned: PlannedGang, snapshot: Snapshot) -> list[str]:
    """Those that more rights would settle."""
    questions = _FOR_ALL | _BY_SCHEDULER.get(planned.gang.gang_api.scheduler, {})
    for field, more in _BY_FIELD.items():
        questions |= more if any(each.spec.get(field) for each in planned.members) else {}
    return list(not_seen(questions, snapshot.unseen))


def is_unrendered(planned: PlannedGang) -> bool:
    gang = planned.gang
    placements = [group.fields.get(field) for group in gang.declaration.groups for field in _PLACEMENT]
    return (
        gang.declaration.templated
        or any(each.holds_unknown(placements) for each in gang.declarers[:1])
        or any(
            each.request is None or each.holds_unknown([each.spec.get(field) for field in _PLACEMENT])
            for each in planned.members
        )
    )


def unchecked(planned: PlannedGang, snapshot: Snapshot, old_pods: Sequence[Pod]) -> list[str]:
    """Those that no rights would settle. `old_pods` are the ones that its workload has at present."""
    gang, found = planned.gang, [*_of_gang(planned, snapshot)]
    found += [question for each in planned.members for question in _of_pods(each, planned, snapshot)]
    found += [each.message for each in planned.findings if not is_harmless(each)]
    found += [f"who submits it (give --submitter): for some users, {each.reason}" for each in rejections(gang)[:1]]
    if any(pod.node and not pod.is_placeholder for pod in old_pods):
        found.append("how its present pods would make way: it is judged as if they were deleted first")
    elif old_pods and gang.gang_api.has_placeholders:
        found.append("whether YuniKorn would go on with its present application: it is judged as a new one")
    return list(dict.fromkeys(found))


def of_daemon_sets(workloads: Sequence[Workload]) -> Iterator[str]:
    for workload in workloads:
        if workload.subject.kind == "DaemonSet" and any(len(each.request or {}) > 1 for each in workload.pod_sets):
            yield f"what room {ref_of(workload.subject).label} would take on each node"


def _of_gang(planned: PlannedGang, snapshot: Snapshot) -> Iterator[str]:
    gang, unseen = planned.gang, snapshot.unseen
    if gang.gang_api.scheduler == VOLCANO.name:
        configs = set(snapshot.volcano_configs.values())
        if (len(configs) != 1 or None in configs) and objects.VOLCANO_CONFIG not in unseen:
            yield "which of Volcano's plugins are on: its scheduler's configuration is missing or ambiguous"
        if gang.assignment and not gang.assignment.is_described and VOLCANO_QUEUES not in unseen:
            yield f"whether Volcano runs: its queue {quote(gang.queue)} was not found"
        if dig(snapshot.volcano_queues.get(gang.queue or ""), "spec", "affinity"):
            yield "whether the node groups of its queue have room"
        forgets_nodes = any(each is None or each.caches_predicate_errors for each in configs)
        has_tasks = gang.gang_api.creates_all_pods or any(
            each.rule == "unreachable-minimum" for each in planned.foreseen
        )
        if has_tasks and forgets_nodes and any(_hard_spreads(each.spec) for each in planned.members):
            yield "whether it would hang: Volcano skips a node for a whole task once a spread has closed it to one pod"
        if gang.pod_group and (gang.pod_group.subgroups or dig(gang.subject.written, "spec", "networkTopology")):
            yield "whether its subgroups or its network topology can be placed"
    elif gang.gang_api.has_placeholders and yunikorn_in(snapshot.context).gangs_disabled:
        yield "whether its pods would start together: YuniKorn's gang scheduling is switched off"
    elif gang.gang_api.has_placeholders and not gang.assignments and objects.QUEUES not in unseen:
        yield "which queue it would land in"
    yield from _of_other_controllers(planned)
    if not snapshot.nodes and objects.NODES not in unseen:
        yield "whether nodes will come: the cluster has none"


def _of_other_controllers(planned: PlannedGang) -> Iterator[str]:
    if any(dig(each.written, "metadata", "labels", _KUEUE_LABEL) for each in planned.subjects):
        yield "when Kueue would admit it"
    for manager in (string(dig(each.written, "spec", *path)) for each in planned.subjects for path in _MANAGED_BY):
        if manager and not _OWN_CONTROLLER.match(manager):
            yield f"where and when {quote(manager)} would run it"


def _of_pods(pod_set: PodSet, planned: PlannedGang, snapshot: Snapshot) -> Iterator[str]:
    spec, context, gang = pod_set.spec, snapshot.context, planned.gang
    if spec.get("resourceClaims"):
        yield "whether its resource claims can be allocated"
    if vgpus.NUMBER in (pod_set.request or {}):
        yield "whether its vGPUs fit the cards together"
    if pod_set.layout.subsets and not gang.generated:
        yield "whether there are enough free domains for its exclusive topology"
    if pod_set.replicas is None and pod_set.subject.kind == "DaemonSet":
        yield "how many pods it would have"
    if not pod_set.sized and is_completed_later(pod_set) and not gang.gang_api.has_placeholders:
        yield f"what {pod_set.label} would request"
    if is_completed_later(pod_set) and pod_security.level_of(
        snapshot.namespace_labels.get(pod_set.subject.namespace_key, {})
    ):
        yield "whether its pods would meet the namespace's Pod Security level"
    own = [mount for _, mounts in own_mounts(pod_set, context) for mount in mounts]
    for mount in (*common_mounts(pod_set, context), *own):
        # A class that waits for the first pod makes a pod's own volume wherever that goes.
        follows_pod = mount.reach.state == "on-first-use" and not mount.is_shared and not mount.reach.terms
        if mount.reach.state != "bound" and not follows_pod:
            yield f"whether, and where, {quote(mount.name)} would get its volume"
    for key in _selected_keys(spec):
        if _ADDED_LABEL.search(key) and key not in labels_of(pod_set) and not pod_set.subject.is_pod:
            yield f"which pods its affinity or spread selects by {plain(key)}, a label that a controller sets"


def _hard_spreads(spec: Json) -> list[Json]:
    spreads = mappings(spec.get("topologySpreadConstraints"))
    return [each for _, each in spreads if each.get("whenUnsatisfiable") == "DoNotSchedule"]


def _selected_keys(spec: Json) -> Iterator[str]:
    attracting = [term for _, term in mappings(dig(spec, "affinity", "podAffinity", REQUIRED))]
    for term in (*attracting, *repelling_terms(spec), *_hard_spreads(spec)):
        yield from (key for key, _, _ in selector_requirements(term) or ())
        yield from map(string, (*sequence(term.get("matchLabelKeys")), *sequence(term.get("mismatchLabelKeys"))))
