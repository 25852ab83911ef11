"""Pods that name a PodGroup which cannot exist, or which stands beside them under another name."""

import re
from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Path
from webhook.core.base.subject import Subject
from webhook.core.base.text import plain, quote
from webhook.core.k8s.misspellings import is_slip
from webhook.core.k8s.names import is_subdomain
from webhook.core.model.podset import PodSet
from webhook.core.rules.rule import WorkloadView

_SUFFIX = "[-_.]?(pg|podgroup|pod-group|group|gang)$"


def check(view: WorkloadView) -> Iterator[Problem]:
    subject = view.workload.subject
    if view.gangs or view.joined or subject.joins_owner:
        return
    outcome = "the pods would wait for a PodGroup that does not exist"
    for pod_set in view.workload.pod_sets:
        names = view.scheduler.joined(pod_set)
        # `$` and the like stand for a value that some tool fills in.
        if len(names) != 1 or not re.fullmatch("[-_.A-Za-z0-9]{1,253}", name := names[0]):
            continue
        path = _path_of_name(view, pod_set)
        if path is None:
            continue
        if meant := _meant(name, view):
            fact = f"the pods name the PodGroup {quote(name)}, while no pod joins {quote(meant.name)}"
            yield Problem(path, fact, f"Write {plain(meant.name)}", fix("set", path, meant.name), outcome=outcome)
        elif not is_subdomain(name) and (subject.final or name.upper() != name):
            fact = f"no PodGroup can be named {quote(name)}"
            yield Problem(path, fact, "Write its name, in lower case and with dashes", outcome=outcome)


def _meant(name: str, view: WorkloadView) -> Subject | None:
    """lint/links.py brings together the names in one folder that have the same digits."""
    own = view.workload.subject
    unjoined = (gang.subject for gang in view.peers if not gang.members and not gang.subject.final)
    near = [
        each
        for each in unjoined
        if each.provenance.folder == own.provenance.folder
        and each.may_share_namespace(own)
        and (is_slip(name, each.name) or re.sub(_SUFFIX, "", name) == re.sub(_SUFFIX, "", each.name))
    ]
    return near[0] if len(near) == 1 else None


def _path_of_name(view: WorkloadView, pod_set: PodSet) -> Path | None:
    """None under a former key, whose value need not be an object's name."""
    spelling = next((each for each in view.scheduler.keys.spellings if each.joins), None)
    if spelling is None:
        return (*pod_set.path, "spec", "schedulingGroup", "podGroupName")
    if spelling.field == "annotations":
        return pod_set.path_of(spelling.key)
    return (*pod_set.metadata_path, spelling.field, spelling.key) if spelling.key in pod_set.labels else None
