"""How many whole subgroups a gang's pods form."""

import re
from collections import Counter
from collections.abc import Sequence

from webhook.core.base.shapes import Json, mapping, string
from webhook.core.k8s.placement import expressions, having_labels, satisfies
from webhook.core.model.declaration import SubgroupPolicy
from webhook.core.model.podset import PodSet
from webhook.core.model.start_order import InitialPods

# Controllers and operators add these to pods, so no template shows them.
_ADDED_LATER = (
    r"(?!app\.kubernetes\.io/)([^/]*\.)?(kubernetes\.io|(x-)?k8s\.io|kubeflow\.org|ray\.io|volcano\.sh|spark\.operator)/"
    r"|spark-|(job-name|controller-uid|controller-revision-hash|pod-template-hash|pod-template-generation)$"
)


def whole_subgroups(policies: Sequence[SubgroupPolicy], initial: InitialPods) -> list[int] | None:
    """For each policy. None where the pods' labels or numbers are not all known."""
    read = {key for policy in policies for key in _keys_read(policy)}
    selected = [value for policy in policies for value in mapping(policy.selector.get("matchLabels")).values()]
    if initial.size is None or any(re.match(_ADDED_LATER, key) for key in read):
        return None
    sizes: list[Counter[tuple[str, ...]]] = [Counter() for _ in policies]
    for pod_set, count in initial.present:
        if pod_set.has_hidden_metadata or any(map(pod_set.is_unknown, [*selected, *map(pod_set.labels.get, read)])):
            return None
        # A pod belongs to the first policy that matches it.
        for policy, found in zip(policies, sizes, strict=True):
            if values := _values(policy, pod_set):
                found[values] += count or 0
                break
    return [
        sum(size >= (policy.size or 1) for size in found.values())
        for policy, found in zip(policies, sizes, strict=True)
    ]


def _keys_read(policy: SubgroupPolicy) -> list[str]:
    selector = policy.selector
    return [*policy.keys, *mapping(selector.get("matchLabels")), *(key for key, _, _ in expressions(selector))]


def _values(policy: SubgroupPolicy, pod_set: PodSet) -> tuple[str, ...]:
    """Empty where the policy does not match the pods."""
    values = tuple(string(pod_set.labels.get(key)) for key in policy.keys)
    return values if all(values) and may_select(policy.selector, pod_set) else ()


def may_select(selector: Json, pod_set: PodSet) -> bool:
    """A label that a controller adds later is taken to match."""
    labels = {key: string(value) for key, value in pod_set.labels.items()}
    return all(
        satisfies(labels.get(key), operator, listed) or (key not in labels and re.match(_ADDED_LATER, key))
        for key, operator, listed in having_labels(selector.get("matchLabels")) + expressions(selector)
    )
