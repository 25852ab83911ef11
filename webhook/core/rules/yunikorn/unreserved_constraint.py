from collections.abc import Iterator

from webhook.core.base.problem import Edit, Fix, Problem, fix
from webhook.core.base.shapes import Json, mapping
from webhook.core.base.text import listing, quote
from webhook.core.k8s.placement import required_terms
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.k8s.volumes import both
from webhook.core.model.context import Context
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.layout import NO_LAYOUT, Layout
from webhook.core.model.mounts import common_mounts
from webhook.core.model.podset import PodSet
from webhook.core.rules.rule import Rule
from webhook.core.rules.yunikorn.anti_affinity_mismatch import roles_beside
from webhook.core.rules.yunikorn.placement_mismatch import stays_within
from webhook.core.schedulers.yunikorn import keys, unreservable
from webhook.core.schedulers.yunikorn.pod_affinity import attracted_to, attracting_terms, mirrored_terms, wanted_labels
from webhook.core.schedulers.yunikorn.pods import task_group_of
from webhook.core.schedulers.yunikorn.surroundings import first_to_share, in_surroundings
from webhook.core.schedulers.yunikorn.taskgroup_json import EVICTION_MARKS, eviction_marks

_AUTOMATIC = f"Replace the task groups with {keys.GANG}: {keys.AUTO}"
_ELSEWHERE = "placeholders may hold nodes that it cannot use"


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    # What a controller makes was checked in its workload, where the claims and the layout are known.
    if gang.subject.joins_owner or gang.declaration.malformed:
        return
    for pod_set in gang.members:
        group = gang.declaration.by_name.get(task_group_of(pod_set)) if _has_constraint(pod_set) else None
        if group is None:
            continue
        for problem in (*unreservable.devices(pod_set), *unreservable.volumes(pod_set, context)):
            yield problem._replace(subject=pod_set.subject)
        is_derived = keys.is_derived(pod_set.annotation(keys.DERIVED), keys.TASK_GROUPS)
        if is_derived or (gang.generated and keys.GANG in pod_set.annotations) or pod_set.holds_unknown(group.fields):
            continue
        for problem in _unmirrored(gang, pod_set, group, context):
            remediation = "Write the task groups by hand, with it" if gang.generated else problem.remediation
            yield gang.anchor(problem._replace(remediation=remediation, member=pod_set.subject))


def _has_constraint(pod_set: PodSet) -> bool:
    """Most pods have nothing that this rule reads."""
    spec = pod_set.spec
    if "volumes" in spec or "affinity" in spec or "resourceClaims" in spec or pod_set.layout is not NO_LAYOUT:
        return True
    return not pod_set.annotations.keys().isdisjoint(EVICTION_MARKS)


def _unmirrored(gang: Gang, pod_set: PodSet, group: Group, context: Context) -> Iterator[Problem]:
    """Paths start at the declaration."""
    if pod_set.spec.get("volumes") or pod_set.layout.claim_templates:
        yield from _volumes(pod_set, in_surroundings(pod_set, context).layout, group, context)
    if not attracting_terms(group.fields):
        yield from _attraction(gang, pod_set, group)
    if not gang.generated:
        yield from _evictions(pod_set, group)


def _volumes(pod_set: PodSet, layout: Layout, group: Group, context: Context) -> Iterator[Problem]:
    path = (*group.path, "affinity")
    own = [list(each.node_terms) for each in layout.subsets] if layout.claim_templates else []
    terms = both(list(layout.node_terms), own[0] if len(own) == 1 else [])
    shared = first_to_share(common_mounts(pod_set, context))
    if len(own) > 1 and any(own):
        text = f"each {pod_set.noun} has volumes in a place of its own, which {group.label} lacks"
        yield Problem(path, f"{text}; {_ELSEWHERE}", _AUTOMATIC)
    elif terms and not stays_within(group, terms):
        text = f"{pod_set.label} has volumes that only some nodes reach, and {group.label} is not limited to those"
        repair = _keeping_to(group, terms)
        yield Problem(path, f"{text}; {_ELSEWHERE}", "Copy the volumes' node affinity into the group", repair)
    elif shared and (group.members or 0) > 1 and not attracting_terms(group.fields):
        text = f"the volume of the claim {quote(shared[0])} will be made where the first pod goes"
        yield Problem(path, f"{text}, and {group.label} does not keep the others near", _AUTOMATIC)


def _keeping_to(group: Group, terms: list[Json]) -> Fix | None:
    """None where both have several alternatives, so that the group's own would have to be rewritten."""
    path, present = (
        (*group.path, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"),
        required_terms(group.fields),
    )
    if not present:
        return fix("add", path, terms)
    if len(terms) > 1 or not all(each.get("matchExpressions") for each in (*present, *terms)):
        return None
    return Fix(
        tuple(
            Edit("add", (*path, index, "matchExpressions", at), expression)
            for index, term in enumerate(present)
            for at, expression in enumerate(terms[0]["matchExpressions"], len(term["matchExpressions"]))
        )
    )


def _attraction(gang: Gang, pod_set: PodSet, group: Group) -> Iterator[Problem]:
    path = (*group.path, "affinity")
    if domain := pod_set.layout.exclusive:
        text = f"{pod_set.label} has an exclusive topology over {quote(domain.topology_key)}, which {group.label} lacks"
        yield Problem(path, f"{text}; {_ELSEWHERE}", _AUTOMATIC)
    elif attracting_terms(pod_set.spec):
        roles = roles_beside(gang, pod_set)
        if not (terms := mirrored_terms(pod_set, roles)):
            return
        targets = [gang.declaration.by_name[task_group_of(each)] for each in attracted_to(pod_set, roles)]
        edits = [Edit("add", (*path, "podAffinity", REQUIRED), terms)]
        for key, value in wanted_labels(pod_set).items():
            edits += [Edit("set", (*target.path, "labels", key), value) for target in targets]
        text = f"{pod_set.label} has a required pod affinity, which {group.label} lacks; {_ELSEWHERE}"
        remediation = "Give the placeholders a label of their own, and the group an affinity to it" if targets else ""
        yield Problem(path, text, remediation or "Copy it into the group", Fix(tuple(edits)))


def _evictions(pod_set: PodSet, group: Group) -> Iterator[Problem]:
    present, path = mapping(group.fields.get("annotations")), (*group.path, "annotations")
    if lacking := {key: value for key, value in eviction_marks([pod_set]).items() if key not in present}:
        text = f"{pod_set.label} has the annotation {listing(lacking)}, which {group.label} lacks"
        repair = Fix(tuple(Edit("add", (*path, key), value) for key, value in lacking.items()))
        outcome = "an evicted placeholder is not made again, and the gang would hang"
        yield Problem(path, text, "Copy it into the group's annotations", repair, outcome=outcome)


RULE: Rule = Rule(
    name="unreserved-constraint",
    severity="warning",
    summary="The pods need something that their placeholders do not reserve or respect.",
    why="""A pod takes its placeholder's node, and a placeholder knows only what its group says. So the group must
    repeat the node affinity of the pods' volumes, their required pod affinity, and the annotations that keep an
    autoscaler from evicting them. `--fix --unsafe-fixes` writes those. Exclusive topology needs an automatic gang,
    and so do pods whose volumes are in different places. No placeholder can reserve a resource claim. lint knows
    only the claims, volumes and storage classes that are among its files.""",
    example='# the pod mounts a volume in zone a\n{"name": "workers", ...}',
    instead='{"name": "workers", "nodeSelector": {"topology.kubernetes.io/zone": "a"}, ...}',
    on_gang=check,
)
