"""What one pod requests."""

from webhook.core.base.shapes import Json, mapping, sequence
from webhook.core.k8s.quantity import QuantityError
from webhook.core.k8s.resources import Resources, add, raise_to, read_resources


def container_request(container: object) -> Resources:
    """Raises QuantityError."""
    resources = mapping(mapping(container).get("resources"))
    # The API server fills a missing request from its limit.
    return read_resources(mapping(resources.get("limits")) | mapping(resources.get("requests")))


def pod_request(spec: Json) -> Resources | None:
    """The request that the scheduler sees, or None where a quantity cannot be read."""
    try:
        request = _containers_request(spec)
        if "resources" in spec:
            request |= _pod_level_request(mapping(spec["resources"]), request)
        if "overhead" in spec:
            add(request, read_resources(spec["overhead"]))
    except QuantityError:
        return None
    return request


def _containers_request(spec: Json) -> Resources:
    running: Resources = {"pods": 1}
    for container in sequence(spec.get("containers")):
        add(running, container_request(container))
    if not spec.get("initContainers"):
        return running
    sidecars: Resources = {}
    init_peak: Resources = {}
    for container in sequence(spec["initContainers"]):
        phase = container_request(container)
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
