"""An owner's roles, with what admission has added to one of its pods."""

from collections.abc import Sequence

from webhook.core.base.shapes import Json, dig, mapping, mappings, sequence, string
from webhook.core.k8s.placement import is_added_toleration, repelling_terms, selector_requirements
from webhook.core.k8s.pods import pod_request
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.k8s.resources import Resources, add
from webhook.core.kinds.layouts import EXCLUSIVE_LABELS
from webhook.core.model.admitted import defaults_in
from webhook.core.model.context import Context
from webhook.core.model.layout import Layout
from webhook.core.model.mounts import claim_name, template_name
from webhook.core.model.podset import PodSet

_CONTAINER_LISTS = ("initContainers", "containers")
# A device that was added to one role's own container says nothing of the other roles.
_COMMON_RESOURCES = ("vcore", "memory", "ephemeral-storage")


def as_injected(
    roles: Sequence[PodSet], own: PodSet, pod: PodSet, unshared_selectors: Sequence[str], context: Context
) -> list[PodSet]:
    """`own` is the role of `pod`, and takes its size and placement. The others gain what the pod has gained."""
    defaults = defaults_in(pod.subject, context).requests
    added = _added(own.spec, pod.spec)
    # A runtime class and its overhead go with the template that names it.
    is_class_written = bool(own.spec.get("runtimeClassName"))
    overhead = {"overhead": pod.spec["overhead"]} if pod.spec.get("overhead") else {}
    expected = pod_request(_extended(own.spec, added) | overhead, defaults) or {}
    actual = pod.request or {}
    growth = {name: more for name in _COMMON_RESOURCES if (more := actual.get(name, 0) - expected.get(name, 0)) > 0}
    result = []
    for role in roles:
        if role is own:
            spec = _shared_spec(own, pod, unshared_selectors)
            result.append(own._replace(spec=spec, request=pod.request, layout=_with_own_place(own, pod)))
            continue
        is_same_class = not is_class_written or role.spec.get("runtimeClassName") == own.spec["runtimeClassName"]
        spec = _extended(role.spec, added) | (overhead if is_same_class else {})
        result.append(role._replace(spec=spec, request=_grown(pod_request(spec, defaults), growth)))
    rivals = _rivals(pod)
    return [each._replace(layout=each.layout._replace(rivals=rivals)) for each in result]


def _with_own_place(own: PodSet, pod: PodSet) -> Layout:
    """A pod's name is not under review, but the claim that its controller made for it ends in that."""
    layout, domain = own.layout, own.layout.exclusive
    prefixes = {name: f"{name}-" for _, each in layout.claim_templates if (name := template_name(each))}
    names = [
        claim_name(volume).removeprefix(prefixes[name])
        for _, volume in mappings(pod.spec.get("volumes"))
        if (name := string(volume.get("name"))) in prefixes
    ]
    added = mapping(pod.spec.get("nodeSelector")).keys() - mapping(own.spec.get("nodeSelector")).keys()
    return layout._replace(
        own_subset=string(pod.labels.get(layout.subset_label)),
        own_pod=names[0] if names else "",
        follows=domain is not None and domain.topology_key in added,
    )


def _is_exclusive(term: Json) -> bool:
    return any(key in EXCLUSIVE_LABELS for key, _, _ in selector_requirements(term) or ())


def _rivals(pod: PodSet) -> tuple[Json, ...]:
    """What else the operator asks of the pods that a domain is kept from. JobSet asks for the same priority."""
    return tuple(
        each
        for term in filter(_is_exclusive, repelling_terms(pod.spec))
        for _, each in mappings(dig(term, "labelSelector", "matchExpressions"))
        if string(each.get("key")) not in EXCLUSIVE_LABELS
    )


def _without_exclusive_terms(pod: PodSet) -> Json:
    """The operator gives them to single pods, by labels that no placeholder has. The layout stands for them."""
    affinity = dict(mapping(pod.spec.get("affinity")))
    for field in ("podAffinity", "podAntiAffinity"):
        affinity[field] = {
            REQUIRED: [each for _, each in mappings(dig(affinity, field, REQUIRED)) if not _is_exclusive(each)]
        }
    return affinity


def _names(containers: object) -> set[str]:
    return {string(each.get("name")) for _, each in mappings(containers)}


def _without(containers: object, known: set[str]) -> list[Json]:
    return [each for _, each in mappings(containers) if string(each.get("name")) not in known]


def _added(template: Json, pod: Json) -> dict[str, list[Json]]:
    return {field: _without(pod.get(field), _names(template.get(field))) for field in _CONTAINER_LISTS}


def _extended(spec: Json, added: dict[str, list[Json]]) -> Json:
    """Injectors put their init containers first, where a sidecar among them weighs the most."""
    return spec | {
        field: _without(containers, _names(spec.get(field))) + sequence(spec.get(field))
        for field, containers in added.items()
    }


def _grown(request: Resources | None, growth: Resources) -> Resources | None:
    if request is None:
        return None
    grown = dict(request)
    add(grown, growth)
    return grown


def _shared_spec(own: PodSet, pod: PodSet, unshared_selectors: Sequence[str]) -> Json:
    """Without what the pod alone has, and what placeholders are given anyway."""
    written = {string(each.get("key")) for _, each in mappings(own.spec.get("tolerations"))}
    tolerations = [
        each
        for _, each in mappings(pod.spec.get("tolerations"))
        if string(each.get("key")) in written or not is_added_toleration(each, pod.request or {})
    ]
    selector = {
        key: value for key, value in mapping(pod.spec.get("nodeSelector")).items() if key not in unshared_selectors
    }
    # The template's volumes are those that all its pods mount.
    spec = pod.spec | {"tolerations": tolerations, "nodeSelector": selector, "volumes": own.spec.get("volumes")}
    return spec | {"affinity": _without_exclusive_terms(pod)} if own.layout.exclusive else spec
