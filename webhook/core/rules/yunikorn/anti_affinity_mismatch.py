"""The part of placement-mismatch that is about pod anti-affinity and host ports."""

from collections.abc import Iterator
from functools import partial

from webhook.core.base.problem import Edit, Fix, Problem
from webhook.core.base.shapes import Json, Path, dig, mapping, mappings, sequence, string
from webhook.core.base.text import plain
from webhook.core.k8s.placement import host_ports, repelling_terms, selector_requirements
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.anti_affinity import (
    HOSTNAME,
    MOST_COMPARED,
    AntiAffinity,
    anti_affinities,
    selects,
    selects_pods,
)
from webhook.core.schedulers.yunikorn.pods import task_group_of

_TERMS = ("affinity", "podAntiAffinity", REQUIRED)


def compare(gang: Gang, pod_set: PodSet, group: Group) -> Iterator[Problem]:
    """Paths start at the declaration."""
    if not ("affinity" in pod_set.spec or "affinity" in group.fields or host_ports(pod_set.spec)):
        return
    own, declared = repelling_terms(pod_set.spec)[:MOST_COMPARED], repelling_terms(group.fields)[:MOST_COMPARED]
    # The scheduler's own pods are the placeholders, which are meant to repel each other.
    if pod_set.subject.is_pod and pod_set.subject.provenance.application == "accepted":
        return
    # A misspelt field leaves a term that says something else than its author means.
    if any(each.path[:1] == group.path for each in gang.declaration.ignored_fields):
        return
    if pod_set.holds_unknown([group.fields.get("affinity"), group.fields.get("labels"), own]):
        return
    blocking = [term for term in declared if selects_pods(term, pod_set)]
    repelled = [term for term in own if _selects_placeholders(term, gang, group)]
    if blocking or repelled:
        yield _blocked(pod_set, group, (blocking or repelled)[0], bool(blocking))
    elif lacking := [
        each for each in anti_affinities(pod_set, roles_beside(gang, pod_set)) if not _is_mirrored(each, gang, group)
    ]:
        yield _unmirrored(gang, pod_set, group, lacking)


def roles_beside(gang: Gang, pod_set: PodSet) -> list[PodSet]:
    """One pod set for each group."""
    if len(gang.demands) > MOST_COMPARED:
        return [pod_set]
    others = [name for name in gang.demands if name in gang.declaration.by_name and name != task_group_of(pod_set)]
    return [pod_set, *(gang.demands[name].pod_sets[0] for name in others)]


def _selects_placeholders(term: Json, gang: Gang, group: Group) -> bool:
    labels = mapping(group.fields.get("labels")) | {keys.APP_ID: gang.app_id, keys.QUEUE: gang.named_queue}
    # Such keys take their values from the pod, and placeholders lack most of them.
    is_narrowed = term.get("mismatchLabelKeys") or not set(map(str, sequence(term.get("matchLabelKeys")))) <= set(
        labels
    )
    return not is_narrowed and selects(term, labels)


def _targets(anti_affinity: AntiAffinity, gang: Gang, group: Group) -> list[Group]:
    groups = [gang.declaration.by_name[task_group_of(each)] for each in anti_affinity.targets]
    return [each for each in groups if each is not group or each.members != 1]


def _terms_as_wide(anti_affinity: AntiAffinity, holder: Group) -> list[Json]:
    """Pods that share no zone or rack share no node either."""
    terms = repelling_terms(holder.fields)[:MOST_COMPARED]
    return [each for each in terms if anti_affinity.topology_key in (HOSTNAME, each.get("topologyKey"))]


def _repels(anti_affinity: AntiAffinity, gang: Gang, holder: Group, other: Group) -> bool:
    return any(_selects_placeholders(term, gang, other) for term in _terms_as_wide(anti_affinity, holder))


def _is_mirrored(anti_affinity: AntiAffinity, gang: Gang, group: Group) -> bool:
    repels = partial(_repels, anti_affinity, gang)
    if not anti_affinity.targets:
        # It may select a role that is not in sight, whose placeholders the group then knows by another label.
        groups = gang.declaration.groups[:MOST_COMPARED]
        return bool(_terms_as_wide(anti_affinity, group)) or any(repels(other, group) for other in groups)
    return all(repels(group, other) or repels(other, group) for other in _targets(anti_affinity, gang, group))


def _unmirrored(gang: Gang, pod_set: PodSet, group: Group, lacking: list[AntiAffinity]) -> Problem:
    first, path = lacking[0], (*group.path, *_TERMS)
    risk = (
        "placeholders may share a node, and then their pods would too"
        if first.targets
        else ("placeholders may hold nodes that it cannot use")
    )
    text = f"{pod_set.label} has {first.cause}, which {group.label} lacks; {risk}"
    present, terms = len(sequence(dig(group.fields, *_TERMS))), [each.term for each in lacking]
    edits = [Edit("set", (*path, present + index), term) for index, term in enumerate(terms)]
    edits = edits if present else [Edit("set", path, terms)]
    for each in lacking:
        for target in _targets(each, gang, group):
            edits += [Edit("set", (*target.path, "labels", key), value) for key, value in each.label.items()]
    remediation = (
        "give the placeholders a label of their own, and the group an anti-affinity to it" if first.targets else ""
    )
    return Problem((*group.path, "affinity"), text, remediation, Fix(tuple(edits)))


def _blocked(pod_set: PodSet, group: Group, term: Json, is_declared: bool) -> Problem:
    """`term` is the group's and selects the pod, or is the pod's and selects the placeholders."""
    cause = (
        f"the anti-affinity of {group.label} selects {pod_set.label}"
        if is_declared
        else f"the anti-affinity of {pod_set.label} selects the placeholders of {group.label}"
    )
    outcome = "the placeholders would block the real pods until they time out"
    labels, path = mapping(group.fields.get("labels")), (*group.path, "affinity")
    required = [(key, values) for key, way, values in selector_requirements(term) or () if way in ("In", "Exists")]
    changeable = [(key, values) for key, values in required if is_declared or key in labels]
    if not changeable:
        return Problem(
            path, cause, "select by a label that the pods and their placeholders do not share", outcome=outcome
        )
    # The copy becomes a mirror once its label has a key that no real pod carries.
    key, values = changeable[0]
    renamed = f"{OWN_PREFIX}placeholder-{key.rpartition('/')[2][-50:]}"
    edits = [
        Edit("rename", (*group.path, "labels", key), renamed)
        if key in labels
        else Edit("set", (*group.path, "labels", renamed), min(values, default="placeholder"))
    ]
    if is_declared:
        selector = (*group.path, *_TERMS, dig(group.fields, *_TERMS).index(term), "labelSelector")
        edits.append(_with_key_renamed(term["labelSelector"], selector, key, renamed))
    remediation = f"select a label that only the placeholders have, such as {plain(renamed)}"
    return Problem(
        path if is_declared else (*group.path, "labels"), cause, remediation, Fix(tuple(edits)), outcome=outcome
    )


def _with_key_renamed(selector: Json, path: Path, key: str, renamed: str) -> Edit:
    if key in mapping(selector.get("matchLabels")):
        return Edit("rename", (*path, "matchLabels", key), renamed)
    index = next(index for index, each in mappings(selector["matchExpressions"]) if string(each.get("key")) == key)
    return Edit("set", (*path, "matchExpressions", index, "key"), renamed)
