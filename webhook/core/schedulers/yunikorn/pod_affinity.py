"""What draws pods together, and the mirror that draws their placeholders together likewise.

Kubernetes looks for one pod that meets all the terms of a required pod affinity. Where that is a pod of the gang, its
placeholder stands in for it, by a label of gangcheck's. Any other pod is there for them to find.
"""

from collections.abc import Sequence

from webhook.core.base.shapes import Json, dig, mapping, mappings, sequence, string
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn.anti_affinity import MOST_COMPARED, mirror_of, selects_pods

NEAR = "near-"  # opens the name of such a label


def _mirror(term: Json) -> tuple[Json, Json]:
    return mirror_of(term, NEAR, "member")


def attracting_terms(holder: Json) -> list[Json]:
    """The required pod affinity of a pod spec or a task group."""
    return [term for _, term in mappings(dig(holder, "affinity", "podAffinity", REQUIRED))][:MOST_COMPARED]


def attracted_to(pod_set: PodSet, roles: Sequence[PodSet]) -> list[PodSet]:
    """The roles that meet its pod affinity, and will have placeholders."""
    terms = attracting_terms(pod_set.spec)
    return [each for each in roles if terms and each.initial_replicas != 0 and _meets_all(each, terms)]


def _meets_all(pod_set: PodSet, terms: list[Json]) -> bool:
    return all(selects_pods(term, pod_set) for term in terms)


def mirrored_terms(pod_set: PodSet, roles: Sequence[PodSet]) -> list[Json]:
    terms = attracting_terms(pod_set.spec)
    if pod_set.holds_unknown(terms):
        return []
    if attracted_to(pod_set, roles):
        return [_mirror(term)[1] for term in terms]
    return [_with_own_values(term, pod_set.labels) for term in terms]


def wanted_labels(pod_set: PodSet) -> Json:
    """For the placeholders of the roles that it is attracted to."""
    return {key: value for term in attracting_terms(pod_set.spec) for key, value in _mirror(term)[0].items()}


def _with_own_values(term: Json, labels: Json) -> Json:
    """These two fields take their values from the pod's labels, which a placeholder lacks."""
    operators = {"matchLabelKeys": "In", "mismatchLabelKeys": "NotIn"}
    selector = mapping(term.get("labelSelector"))
    present = sequence(selector.get("matchExpressions"))
    added = [
        {"key": key, "operator": operator, "values": [string(labels[key])]}
        for field, operator in operators.items()
        for key in map(string, sequence(term.get(field)))
        if key in labels
    ]
    copy = {field: value for field, value in term.items() if field not in operators}
    return copy | {"labelSelector": selector | {"matchExpressions": present + added}} if added else copy
