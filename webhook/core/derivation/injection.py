"""An owner's roles, with what admission has added to one of its pods."""

from collections.abc import Sequence

from webhook.core.base.shapes import Json, mapping, mappings, sequence, string
from webhook.core.k8s.placement import is_added_toleration
from webhook.core.k8s.pods import pod_request
from webhook.core.k8s.resources import Resources, add
from webhook.core.model.admitted import defaults_in
from webhook.core.model.context import Context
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
            result.append(own._replace(spec=_shared_spec(own, pod, unshared_selectors), request=pod.request))
            continue
        is_same_class = not is_class_written or role.spec.get("runtimeClassName") == own.spec["runtimeClassName"]
        spec = _extended(role.spec, added) | (overhead if is_same_class else {})
        result.append(role._replace(spec=spec, request=_grown(pod_request(spec, defaults), growth)))
    return result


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
    return pod.spec | {"tolerations": tolerations, "nodeSelector": selector}
