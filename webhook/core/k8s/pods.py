"""What one pod requests, and what it is limited to."""

from collections.abc import Callable

from webhook.core.base.shapes import Json, Path, mapping, mappings, sequence
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import Resources, add, raise_to, read_resources

DEFAULT_SCHEDULER = "default-scheduler"


def container_request(container: object) -> Resources:
    """Raises QuantityError."""
    resources = mapping(mapping(container).get("resources"))
    # The API server fills a missing request from its limit.
    return read_resources(mapping(resources.get("limits")) | mapping(resources.get("requests")))


def pod_request(spec: Json, defaults: Resources | None = None) -> Resources | None:
    """The request that the scheduler sees, or None where a quantity cannot be read. `defaults` are per container."""
    try:
        request = stated = _peak(spec, container_request)
        if defaults:
            request = _peak(spec, lambda container: (defaults or {}) | container_request(container))
        if "resources" in spec:
            request |= _pod_level_request(mapping(spec["resources"]), stated)
        if "overhead" in spec:
            add(request, read_resources(spec["overhead"]))
    except QuantityError:
        return None
    return request


def _limits_of(holder: object) -> Resources:
    return read_resources(mapping(mapping(holder).get("resources")).get("limits"))


def pod_limit(spec: Json, defaults: Resources) -> Resources:
    """The sum of the limits that are set, as quotas count it. Empty where a quantity cannot be read."""
    try:
        limit = _peak(spec, lambda container: defaults | _limits_of(container)) | _limits_of(spec)
        add(limit, {name: amount for name, amount in read_resources(spec.get("overhead")).items() if name in limit})
    except QuantityError:
        return {}
    return limit


def _peak(spec: Json, size_of: Callable[[object], Resources]) -> Resources:
    running: Resources = {"pods": 1}
    for container in sequence(spec.get("containers")):
        add(running, size_of(container))
    if not spec.get("initContainers"):
        return running
    sidecars: Resources = {}
    init_peak: Resources = {}
    for container in sequence(spec["initContainers"]):
        phase = size_of(container)
        add(phase, sidecars)
        raise_to(init_peak, phase)
        if mapping(container).get("restartPolicy") == "Always":
            sidecars = phase
    add(running, sidecars)
    raise_to(running, init_peak)
    return running


def _pod_level_request(resources: Json, of_containers: Resources) -> Resources:
    # A pod-level limit becomes the request only where no container asks for that resource.
    limits = read_resources(resources.get("limits"))
    request = {name: limits[name] for name in limits if name not in of_containers or name.startswith("hugepages-")}
    request |= read_resources(resources.get("requests"))
    return {name: request[name] for name in request if name in ("vcore", "memory") or name.startswith("hugepages-")}


def resource_lists(spec: Json) -> list[tuple[Path, Json]]:
    """Every place where a pod states amounts."""
    holders: list[tuple[Path, Json]] = [((), spec)]
    for field in ("initContainers", "containers"):
        holders += [((field, index), container) for index, container in mappings(spec.get(field))]
    lists: list[tuple[Path, Json]] = [(("overhead",), mapping(spec.get("overhead")))]
    for path, holder in holders:
        for field in ("requests", "limits"):
            lists.append(((*path, "resources", field), mapping(mapping(holder.get("resources")).get(field))))
    return lists


def is_sized(spec: Json) -> bool:
    """Whether every container states resources, so that the request is not about to grow."""
    if spec.get("resources"):
        return True
    containers = sequence(spec.get("containers"))
    for container in containers:
        resources = mapping(mapping(container).get("resources"))
        if not (resources.get("requests") or resources.get("limits")):
            return False
    return bool(containers)
