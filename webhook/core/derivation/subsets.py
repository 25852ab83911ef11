"""An automatic gang's groups, made exact by what only mutation knows: each pod's subset, and the id of its run."""

import json
from collections.abc import Sequence

from webhook.core.base.shapes import Json, dig, integer, mapping, sequence
from webhook.core.derivation.groups import DerivedGroup, stated_minimum
from webhook.core.k8s.placement import repelling_terms
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.k8s.volumes import restricted
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.layout import MOST_SUBSETS, SEPARATOR, Domain, Subset
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.anti_affinity import MOST_COMPARED, THIS_RUN, checksum, selects_pods
from webhook.core.schedulers.yunikorn.host_ports import NOT_RESERVED, PORT, port_labels
from webhook.core.schedulers.yunikorn.pod_affinity import NEAR, attracting_terms
from webhook.core.schedulers.yunikorn.pods import app_id_of, task_group_of

_WHOLE = Subset("", 0)


def has_id_label(roles: Sequence[PodSet]) -> bool:
    """Whether a selector can tell this run's pods from others. An id in an annotation leaves them without the label."""
    return all(keys.APP_ID in each.labels or not app_id_of(each) for each in roles)


def why_not_split(pod_sets: Sequence[PodSet]) -> str:
    """For the roles of one group. Returns the author's setting that keeps their subsets in one group, if any does."""
    subsets = [subset._replace(pods=0) for each in pod_sets for subset in each.layout.subsets[:2]]
    if task_group_of(pod_sets[0]) and any(each != subsets[0] for each in subsets):
        return keys.TASK_GROUP_NAME
    # One id makes all of a LeaderWorkerSet's groups one gang.
    held = sum([subset.pods for each in pod_sets for subset in each.layout.subsets])
    is_merged = subsets and app_id_of(pod_sets[0]) and held < sum([each.initial_replicas or 0 for each in pod_sets])
    return keys.APP_ID if is_merged else ""


class _Stage:
    """What holds for all the roles that run together."""

    def __init__(self, roles: Sequence[PodSet]) -> None:
        self.compared_roles = roles[:MOST_COMPARED]
        self.has_id_label = has_id_label(roles)
        cause = max([each.annotation(NOT_RESERVED) for each in roles])
        self.annotations = {NOT_RESERVED: cause} if cause else {}


def split(groups: list[DerivedGroup], roles: Sequence[PodSet]) -> list[tuple[Sequence[PodSet], list[Json], str]]:
    """For each group: its roles, its task groups, and the name of the one that the pod under review is in."""
    stage = _Stage(roles)
    return [(group.pod_sets, *_split(group, stage)) for group in groups]


def _split(group: DerivedGroup, stage: _Stage) -> tuple[list[Json], str]:
    role, name, members = group.pod_sets[0], group.fields["name"], integer(group.fields["minMember"])
    if not role.layout.subsets or members is None or why_not_split(group.pod_sets):
        return [_placed(group.fields, role, _WHOLE, stage)], name
    subsets = role.layout.subsets
    own = next((each for each in subsets if each.name == role.layout.own_subset), subsets[0])
    counts = _counts(role, own, members)
    groups = [
        _placed(group.fields | {"name": _name(name, role, each), "minMember": counts[each.name]}, role, each, stage)
        for each in subsets
        if counts.get(each.name)
    ]
    return groups, _name(name, role, own)


def _name(name: str, role: PodSet, subset: Subset) -> str:
    """A group for volumes has its ending even as the only one: it may not have been when the gang was reserved."""
    is_only = len(role.layout.subsets) == 1 and not (role.layout.claim_templates and subset.node_terms)
    return name if task_group_of(role) or is_only or not subset.name else f"{name}{SEPARATOR}{subset.name}"


def _counts(role: PodSet, own: Subset, members: int) -> dict[str, int]:
    layout = role.layout
    if len(layout.subsets) == 1:
        return {own.name: members}
    # Which subsets the pods that are still to come belong to, no status tells.
    is_partial = (role.initial_replicas or 0) < sum([each.pods for each in layout.subsets])
    if is_partial or layout.follows or len(layout.subsets) > MOST_SUBSETS:
        return {} if layout.own_subset is None else {own.name: 1}
    counts, left = {}, members
    for subset in layout.subsets:
        counts[subset.name] = min(subset.pods, left)
        left -= counts[subset.name]
    return counts | {own.name: counts[own.name] or 1} if stated_minimum(role) else counts


def _placed(group: Json, role: PodSet, subset: Subset, stage: _Stage) -> Json:
    layout = role.layout
    labels: Json = dict(port_labels(role))
    near: list[Json] = []
    apart: list[Json] = []
    # The mirror keeps placeholders apart. The pods of another run stand in their way too.
    others = [
        *(
            term
            for term in repelling_terms(role.spec)[:MOST_COMPARED]
            if not term.get("matchLabelKeys") and any(selects_pods(term, each) for each in stage.compared_roles)
        ),
        *layout.avoided,
    ]
    if (domain := subset.domain) and not layout.follows:
        key, value = OWN_PREFIX + domain.pod_label.rpartition("/")[2], checksum(domain.name)
        labels[key] = value
        if domain.topology_key:
            near.append(_near(key, value, domain.topology_key))
            apart.append(_outside(domain, _has(key), {"key": key, "operator": "NotIn", "values": [value]}))
            others += [_outside(domain, _has(key)), _outside(domain, _has(domain.pod_label), *layout.rivals)]
    # One pod would have to meet both the group's own affinity and this.
    elif layout.shares and not attracting_terms(group):
        key = f"{OWN_PREFIX}claim-{checksum(layout.shares[0])}"
        labels[key] = "placeholder"
        near.append(_near(key, "placeholder", layout.shares[1]))
    apart += [_narrowed(term, "NotIn") for term in others if stage.has_id_label]
    group = restricted(restricted(group, list(layout.node_terms)), list(subset.node_terms))
    group = _with_terms(_with_terms(group, "podAffinity", near), "podAntiAffinity", apart)
    return group | {"labels": group["labels"] | labels, "annotations": group["annotations"] | stage.annotations}


def _has(key: str) -> Json:
    return {"key": key, "operator": "Exists"}


def _near(key: str, value: str, topology_key: str) -> Json:
    return _narrowed({"topologyKey": topology_key, "labelSelector": {"matchLabels": {key: value}}}, "In")


def _outside(domain: Domain, *expressions: Json) -> Json:
    term: Json = {"topologyKey": domain.topology_key, "labelSelector": {"matchExpressions": list(expressions)}}
    return term | {"namespaceSelector": {}} if domain.is_cluster_wide else term


def _narrowed(term: Json, operator: str) -> Json:
    """To the pods of this run, or to all others. Kubernetes 1.30 would drop a mismatchLabelKeys."""
    selector = mapping(term.get("labelSelector"))
    by_run = {"key": keys.APP_ID, "operator": operator, "values": [THIS_RUN]}
    expressions = [*sequence(selector.get("matchExpressions")), by_run]
    return term | {"labelSelector": selector | {"matchExpressions": expressions}}


def _with_terms(group: Json, field: str, terms: list[Json]) -> Json:
    if not terms:
        return group
    required = {REQUIRED: [*sequence(dig(group, "affinity", field, REQUIRED)), *terms]}
    return group | {"affinity": mapping(group.get("affinity")) | {field: required}}


def for_run(role: PodSet, app_id: str) -> PodSet:
    """Puts the run's id into the selectors of its derived groups."""
    written = role.annotation(keys.TASK_GROUPS)
    if role.generated is None or THIS_RUN not in written:
        return role
    return role.annotated({keys.TASK_GROUPS: written.replace(f'"{THIS_RUN}"', json.dumps(app_id))}, {})


def pod_labels(role: PodSet) -> dict[str, str]:
    """Those of its group's labels that the real pods need too, so that later placeholders avoid or seek them."""
    groups = [each for each in role.generated.groups if each["name"] == task_group_of(role)] if role.generated else []
    prefixes = (OWN_PREFIX + PORT, OWN_PREFIX + NEAR)
    return {key: value for each in groups for key, value in each["labels"].items() if key.startswith(prefixes)}
