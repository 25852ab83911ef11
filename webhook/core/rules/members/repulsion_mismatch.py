"""The part of placement-mismatch that is about pod anti-affinity and host ports."""

from collections.abc import Iterator

from webhook.core.base.problem import Edit, Fix, Problem
from webhook.core.base.shapes import Json, dig, mapping, sequence
from webhook.core.k8s.placement import host_ports, repelling_terms, selector_requirements
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.model import keys
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.repulsion import (
    HOSTNAME,
    MOST_COMPARED,
    Repulsion,
    mirror_of,
    repulsions,
    selects,
    selects_pods,
)

_TERMS = ("affinity", "podAntiAffinity", REQUIRED)


def compare(gang: Gang, pod_set: PodSet, group: Group) -> Iterator[Problem]:
    """Paths start at the declaration."""
    own, declared = repelling_terms(pod_set.spec)[:MOST_COMPARED], repelling_terms(group.fields)[:MOST_COMPARED]
    if not (own or declared or host_ports(pod_set.spec)):
        return
    if pod_set.is_unknown(repr([group.fields.get("affinity"), group.fields.get("labels"), own])):
        return
    wanted = list(repulsions(pod_set, _roles(gang, pod_set)))
    blocking = [term for term in declared if selects_pods(term, pod_set)]
    repelled = [term for term in own if _selects_placeholders(term, gang, group)]
    if blocking or repelled:
        yield _blocked(gang, pod_set, group, blocking, repelled)
    elif lacking := [each for each in wanted if not _is_mirrored(each, gang, group)]:
        yield _unmirrored(gang, pod_set, group, lacking)


def _roles(gang: Gang, pod_set: PodSet) -> list[PodSet]:
    """One pod set for each group."""
    if len(gang.demands) > MOST_COMPARED:
        return [pod_set]
    others = [name for name in gang.demands if name in gang.declaration.by_name and name != pod_set.group_name]
    return [pod_set, *(gang.demands[name].pod_sets[0] for name in others)]


def _selects_placeholders(term: Json, gang: Gang, group: Group) -> bool:
    labels = mapping(group.fields.get("labels")) | {keys.APP_ID: gang.app_id, keys.QUEUE: gang.named_queue}
    # Such keys take their values from the pod, and placeholders lack most of them.
    is_narrowed = term.get("mismatchLabelKeys") or not set(map(str, sequence(term.get("matchLabelKeys")))) <= set(
        labels
    )
    return not is_narrowed and selects(term, labels)


def _targets(repulsion: Repulsion, gang: Gang, group: Group) -> list[Group]:
    groups = [gang.declaration.by_name[each.group_name] for each in repulsion.targets]
    return [each for each in groups if each is not group or each.members != 1]


def _is_mirrored(repulsion: Repulsion, gang: Gang, group: Group) -> bool:
    def terms_of(holder: Group) -> list[Json]:
        # Pods that share no zone or rack share no node either.
        terms = repelling_terms(holder.fields)[:MOST_COMPARED]
        return [each for each in terms if repulsion.topology_key in (HOSTNAME, each.get("topologyKey"))]

    def repels(holder: Group, other: Group) -> bool:
        return any(_selects_placeholders(term, gang, other) for term in terms_of(holder))

    if not repulsion.targets:
        # It may select a role that is not in sight, whose placeholders the group then knows by another label.
        groups = gang.declaration.groups[:MOST_COMPARED]
        return bool(terms_of(group)) or any(repels(other, group) for other in groups)
    return all(repels(group, other) or repels(other, group) for other in _targets(repulsion, gang, group))


def _unmirrored(gang: Gang, pod_set: PodSet, group: Group, lacking: list[Repulsion]) -> Problem:
    first, path = lacking[0], (*group.path, *_TERMS)
    outcome = (
        "placeholders may share a node, and then their pods too"
        if first.targets
        else ("placeholders may hold nodes that it cannot use")
    )
    text = f"{pod_set.label} has {first.cause}, which {group.label} does not mirror; {outcome}"
    present, terms = len(sequence(dig(group.fields, *_TERMS))), [each.term for each in lacking]
    edits = [Edit("set", (*path, present + index), term) for index, term in enumerate(terms)]
    edits = edits if present else [Edit("set", path, terms)]
    for each in lacking:
        for target in _targets(each, gang, group):
            edits += [Edit("set", (*target.path, "labels", key), value) for key, value in each.label.items()]
    mend = (
        "Label the placeholders alone, and let the group repel that label"
        if first.targets
        else ("Copy it into the group")
    )
    return Problem((*group.path, "affinity"), text, mend, Fix(tuple(edits)))


def _blocked(gang: Gang, pod_set: PodSet, group: Group, blocking: list[Json], repelled: list[Json]) -> Problem:
    """The fix puts the mirror in place of the copy."""
    cause = (
        f"the anti-affinity of {group.label} selects {pod_set.label}"
        if blocking
        else f"the anti-affinity of {pod_set.label} selects the placeholders of {group.label}"
    )
    text = f"{cause}; the placeholders would block the real pods until they time out"
    labels = mapping(group.fields.get("labels"))
    copied = [
        [
            key
            for key, operator, _ in selector_requirements(term) or ()
            if key in labels and operator in ("In", "Exists")
        ]
        for term in repelled
    ]
    if not all(copied):
        mend = "Select the pods by a label that their placeholders lack"
        return Problem((*group.path, "affinity"), text, mend)
    edits = [
        Edit("remove", (*group.path, "labels", key)) for key in dict.fromkeys(key for each in copied for key in each)
    ]
    for index, term in enumerate(sequence(dig(group.fields, *_TERMS))):
        if term in blocking:
            label, mirrored = mirror_of(term)
            edits.append(Edit("set", (*group.path, *_TERMS, index), mirrored))
            edits += [Edit("set", (*group.path, "labels", key), value) for key, value in label.items()]
    path = (*group.path, "affinity" if blocking else "labels")
    return Problem(path, text, "Let the group repel a label that only its placeholders have", Fix(tuple(edits)))
