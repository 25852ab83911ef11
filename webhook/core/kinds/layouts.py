"""What controllers do to place single pods: claims of their own, and exclusive topology."""

from collections import Counter

from webhook.core.base.shapes import Json, Path, dig, integer, mapping, mappings, sequence, string
from webhook.core.model.layout import MOST_SUBSETS, Domain, Layout, Subset
from webhook.core.model.podset import PodSet

_JOB_SET = "alpha.jobset.sigs.k8s.io/"
_LWS = "leaderworkerset.sigs.k8s.io/"
NAMESPACED_JOB = _JOB_SET + "namespaced-job"
EXCLUSIVE_GROUP = _LWS + "exclusive-topology"
_EXCLUSIVE_JOB, _EXCLUSIVE_SUBGROUP = _JOB_SET + "exclusive-topology", _LWS + "subgroup-exclusive-topology"
_JOB_INDEX, _SUBGROUP_INDEX = "jobset.sigs.k8s.io/job-index", _LWS + "subgroup-index"
# By the annotation that a pod has under exclusive topology, the label that tells its subset.
SUBSET_LABELS = {_EXCLUSIVE_JOB: _JOB_INDEX, _EXCLUSIVE_SUBGROUP: _SUBGROUP_INDEX}
_JOB_KEY, _GROUP_KEY, _SUBGROUP_KEY = "jobset.sigs.k8s.io/job-key", _LWS + "group-key", _LWS + "subgroup-key"
EXCLUSIVE_LABELS = (_JOB_KEY, _GROUP_KEY, _SUBGROUP_KEY)  # what the operators' own affinities select by
_NO_SCHEDULE = {"key": _JOB_SET + "no-schedule", "operator": "Exists", "effect": "NoSchedule"}


def with_own_claims(pod_set: PodSet, obj: Json, holder: Path, pod_names: list[str]) -> PodSet:
    """`holder` leads to the mapping that has the volumeClaimTemplates."""
    path = (*holder, "volumeClaimTemplates")
    templates = tuple(((*path, index), each) for index, each in mappings(dig(obj, *path)))
    if not templates:
        return pod_set
    return pod_set._replace(layout=pod_set.layout._replace(claim_templates=templates, pod_names=tuple(pod_names)))


def of_replicated_jobs(roles: list[tuple[Json, PodSet]], job_set: Json, root: Path) -> list[PodSet]:
    """Under exclusive topology, each Job takes a domain, and keeps the pods of all other Jobs out of it."""
    shared = mapping(dig(job_set, "metadata", "annotations"))
    is_exclusive = bool(shared.get(_EXCLUSIVE_JOB)) or any(_EXCLUSIVE_JOB in _job_annotations(job) for job, _ in roles)
    return [_in_domains(role, job, shared, root) if is_exclusive else role for job, role in roles]


def _in_domains(role: PodSet, replicated: Json, shared: Json, root: Path) -> PodSet:
    own = _job_annotations(replicated)
    topology, jobs = string((shared | own).get(_EXCLUSIVE_JOB)), integer(replicated.get("replicas"), 1)
    if not topology:
        jobs = 1
    if not jobs or jobs < 0 or not role.replicas or role.is_unknown(topology):
        return role
    path = (*(role.path[:-2] if _EXCLUSIVE_JOB in own else root), "metadata", "annotations", _EXCLUSIVE_JOB)
    has_node_pools = bool(topology) and _JOB_SET + "node-selector" in shared | own
    subsets = []
    for index in range(min(jobs, MOST_SUBSETS + 1)):
        job, pods = f"{role.name}-{index}", role.replicas // jobs
        if has_node_pools:
            pool = f"{role.subject.namespace or 'default'}_{role.subject.name}-{job}"
            term = {"matchExpressions": [{"key": NAMESPACED_JOB, "operator": "In", "values": [pool]}]}
            subsets.append(Subset(str(index), pods, node_terms=() if role.holds_unknown(pool) else (term,)))
        else:
            subsets.append(Subset(str(index), pods, Domain(_JOB_KEY, job, topology, path, True)))
    tolerations = {"tolerations": [*sequence(role.spec.get("tolerations")), _NO_SCHEDULE]} if has_node_pools else {}
    return role._replace(spec=role.spec | tolerations, layout=Layout(tuple(subsets), _JOB_INDEX))


def _job_annotations(replicated: Json) -> Json:
    return mapping(dig(replicated, "template", "metadata", "annotations"))


def of_group_members(role: PodSet, obj: Json, indexes: range, size: int) -> PodSet:
    """For the pods of a LeaderWorkerSet's group that have these worker indexes. The leader's is 0."""
    annotations = mapping(dig(obj, "metadata", "annotations"))
    policy = mapping(dig(obj, "spec", "leaderWorkerTemplate", "subGroupPolicy"))
    whole, each = string(annotations.get(EXCLUSIVE_GROUP)), integer(policy.get("subGroupSize")) or 0
    part = string(annotations.get(_EXCLUSIVE_SUBGROUP)) if each > 0 else ""
    if not (whole or part) or role.is_unknown(whole + part):
        return role
    if whole:
        domain = Domain(_GROUP_KEY, "group", whole, ("metadata", "annotations", EXCLUSIVE_GROUP))
        layout = Layout((Subset("", len(indexes), domain),), has_nested_domains=bool(part))
        return role._replace(layout=layout)
    # Where the workers alone divide evenly, the leader comes on top of the first subgroup, or is in none.
    extra = int((size - 1) % each == 0)
    is_left_out = policy.get("subGroupPolicyType") == "LeaderExcluded"
    counts = Counter("" if is_left_out and not index else str(max(index - extra, 0) // each) for index in indexes)
    path = ("metadata", "annotations", _EXCLUSIVE_SUBGROUP)
    subsets = tuple(
        Subset(name, pods, Domain(_SUBGROUP_KEY, name, part, path) if name else None) for name, pods in counts.items()
    )
    return role._replace(layout=Layout(subsets, _SUBGROUP_INDEX))
