"""Pods and placeholders as admission will leave them."""

from webhook.core.base.shapes import string
from webhook.core.base.subject import Subject
from webhook.core.k8s.defaults import NO_DEFAULTS, Defaults, range_defaults, with_runtime_class
from webhook.core.k8s.pods import pod_limit, pod_request
from webhook.core.k8s.resources import Resources
from webhook.core.model.context import Context
from webhook.core.model.declaration import Group
from webhook.core.model.podset import PodSet


def defaults_in(subject: Subject, context: Context) -> Defaults:
    """Where LimitRanges disagree, Kubernetes takes any one. This takes the first by name."""
    ranges = context.limit_ranges.get(subject.namespace_key)
    return range_defaults([ranges[name] for name in sorted(ranges)]) if ranges else NO_DEFAULTS


def placeholder_request(group: Group, subject: Subject, context: Context) -> Resources:
    """A placeholder is one container, with no RuntimeClass."""
    defaults = defaults_in(subject, context).requests
    return defaults | group.size if defaults else group.size


def placeholder_limit(group: Group, subject: Subject, context: Context) -> Resources:
    return defaults_in(subject, context).limits | group.size


def is_admitted(pod_set: PodSet) -> bool:
    """Whether the API server's admission plugins have already run on it, as on any pod that a webhook sees."""
    return pod_set.subject.is_pod and pod_set.subject.final


def admitted(pod_set: PodSet, context: Context) -> PodSet:
    """The pod set as admission will leave it: with its RuntimeClass applied, and the LimitRanges' defaults."""
    if not (context.limit_ranges or context.runtime_classes) or is_admitted(pod_set):
        return pod_set
    runtime_class = context.runtime_classes.get(string(pod_set.spec.get("runtimeClassName")))
    spec = with_runtime_class(pod_set.spec, runtime_class) if runtime_class else pod_set.spec
    defaults = _defaults_for(pod_set, context).requests
    if pod_set.request is None or not (runtime_class or defaults):
        return pod_set._replace(spec=spec)
    return pod_set._replace(spec=spec, request=pod_request(spec, defaults))


def admitted_limit(pod_set: PodSet, context: Context) -> Resources:
    # Spark sets limits of its own.
    return pod_limit(pod_set.spec, {} if pod_set.starts_others else _defaults_for(pod_set, context).limits)


def _defaults_for(pod_set: PodSet, context: Context) -> Defaults:
    """No defaults apply where the operator that makes the pods may still fill in what the template leaves out."""
    is_unfinished = not pod_set.sized and (
        pod_set.starts_others or pod_set.subject.is_pod or pod_set.has_hidden_metadata
    )
    is_skipped = is_admitted(pod_set) or (is_unfinished and pod_set.has_own_app_id)
    return NO_DEFAULTS if is_skipped else defaults_in(pod_set.subject, context)
