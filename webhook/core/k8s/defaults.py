"""What the API server's admission adds to a pod: a LimitRange's defaults, and what its RuntimeClass says."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from webhook.core.base.shapes import Json, dig, mapping, mappings, sequence
from webhook.core.k8s.resources import Resources, readable_resources


class Defaults(NamedTuple):
    """The requests and limits that a container gets where it states none."""

    requests: Resources
    limits: Resources


NO_DEFAULTS = Defaults({}, {})


def range_amounts(item: Json, field: str) -> Resources:
    return readable_resources(item.get(field))


def range_defaults(ranges: Iterable[list[Any]]) -> Defaults:
    """From each LimitRange's items. The first to set a default wins."""
    requests: Resources = {}
    limits: Resources = {}
    for items in ranges:
        for _, item in mappings(items):
            if item.get("type") == "Container":
                # The API server completes the item itself: each field falls back on the one before it here.
                limit = range_amounts(item, "max") | range_amounts(item, "default")
                requests = range_amounts(item, "min") | limit | range_amounts(item, "defaultRequest") | requests
                limits = limit | limits
    return Defaults(requests, limits)


def runtime_class_facts(runtime_class: Json) -> Json:
    return {
        "overhead": mapping(dig(runtime_class, "overhead", "podFixed")),
        "nodeSelector": mapping(dig(runtime_class, "scheduling", "nodeSelector")),
        "tolerations": sequence(dig(runtime_class, "scheduling", "tolerations")),
    }


def with_runtime_class(spec: Json, facts: Json) -> Json:
    """Applies a RuntimeClass to a pod spec. Applying it twice changes nothing."""
    tolerations = sequence(spec.get("tolerations"))
    added = {
        "overhead": spec.get("overhead") or facts["overhead"],
        "nodeSelector": facts["nodeSelector"] | mapping(spec.get("nodeSelector")),
        "tolerations": tolerations + [each for each in facts["tolerations"] if each not in tolerations],
    }
    return spec | {field: value for field, value in added.items() if value}
