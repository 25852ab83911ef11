"""Mistakes that only a file shows: by the time of admission they have been pruned, or are something else."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from webhook.config import configmaps
from webhook.config.queue_file import helm_value_in
from webhook.core.base.patterns import find
from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import Json, Path, dig, mapping, sequence, spell_path
from webhook.core.base.text import closest, plain, quote
from webhook.core.k8s.names import group_and_kind
from webhook.core.kinds import limit_typos
from webhook.core.kinds.registry import kind_of
from webhook.core.kinds.spark_conf import ROLE_LABEL
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.volcano import keys as volcano_keys
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import app_id_of, app_id_path
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.lint.objects import Found
from webhook.report.results import Note

# The annotations without which there is no gang, the most telling first.
_SCHEDULER_OF = {
    keys.TASK_GROUPS: YUNIKORN.name,
    keys.GANG: YUNIKORN.name,
    keys.TASK_GROUP_NAME: YUNIKORN.name,
    volcano_keys.GROUP_MIN_MEMBER: VOLCANO.name,
    volcano_keys.GROUP_NAME: VOLCANO.name,
}
_ANNOTATIONS = "annotations"
_NOT_SEARCHED = ("status", "selector", "matchLabels", "managedFields")
_GANG_SETTING = (
    "(?i)min(Members?|TaskMember|Resources)|gang(Scheduling.*|Scheduler.*)?|podGroup(Name|Policy|Spec|Templates?)?"
    "|scheduling[.].*/(group-name|group-min-member|pod-group)"
)
_TOOL_GROUPS = ("kustomize.config.k8s.io", "fluxcd.io", "kyverno.io", "gatekeeper.sh")
_SPARK_APP_ID = "{{APP_ID}}"


def with_file_mistakes(workload: Workload) -> Workload:
    found: Found = workload.subject.origin.found
    if not found.is_template and kind_of(found.obj) is None:
        return workload.noticing("unknown-key", YUNIKORN.name, _limit_typos(found.obj))
    unfilled = [_unfilled(each) for each in workload.pod_sets if _keeps_spark_app_id(each)]
    workload = workload.noticing("invalid-placeholder", YUNIKORN.name, unfilled)
    if (
        (found.is_template and not workload.pod_sets)
        or workload.pod_group
        or any(keys.TASK_GROUPS in each.annotations for each in workload.pod_sets)
    ):
        return workload
    read = _places_read(workload, found)
    lost = [path for path in _gang_keys(found.obj, ()) if path[:-1] not in read]
    if not lost:
        return workload
    path = min(lost, key=lambda each: list(_SCHEDULER_OF).index(str(each[-1])))
    scheduler = _SCHEDULER_OF[str(path[-1])]
    return workload.noticing("misplaced-annotation", scheduler, [_lost(path, workload, scheduler)])


def is_worth_checking(found: Found) -> bool:
    """Whether an object of no known kind of workload gets a finding or a note."""
    return any(_limit_typos(found.obj)) or _unread_setting(found.obj) is not None


def _limit_typos(obj: Json) -> Iterator[Problem]:
    kind = group_and_kind(obj)
    if kind == ("", "ResourceQuota"):
        yield from limit_typos.in_resource_quota(obj)
    elif kind == ("", "Namespace"):
        yield from limit_typos.in_namespace(obj)
    elif kind == ("", "ConfigMap"):
        yield from configmaps.typos(obj)
    elif "partitions" in obj:
        yield from limit_typos.in_queues(obj)
    elif values := helm_value_in(obj):
        yield from configmaps.typos_in_settings(mapping(dig(obj, *values)), values)


def notes_on_unknown_kind(workload: Workload, file: str) -> list[Note]:
    subject = workload.subject
    path = None if workload.pod_sets or workload.pod_group else _unread_setting(subject.written)
    if path is None:
        return []
    cause = f"gangcheck does not know this kind, so {plain(spell_path(path[-3:]))} was not checked"
    return [Note(file, f"{plain(subject.kind)} {quote(subject.name)}: {cause}", "kind")]


def _unread_setting(obj: Json) -> Path | None:
    """The first gang setting in a custom kind that gangcheck does not know."""
    group, kind = group_and_kind(obj)
    # Policies and deployment tools speak of other objects' settings.
    is_about_others = kind.endswith(("Policy", "Definition")) or group.endswith(_TOOL_GROUPS)
    if "." not in group or is_about_others or kind_of(obj):
        return None
    own = mapping(dig(obj, "metadata", "annotations"))
    on_object = (("metadata", "annotations", key) for key in own if key in _SCHEDULER_OF)
    return next(chain(on_object, _gang_settings(obj.get("spec"), ("spec",))), None)


def _gang_settings(node: Any, path: Path) -> Iterator[Path]:
    """YuniKorn's annotations are left out, and so are embedded objects, since both are checked wherever they stand."""
    if type(node) is dict and "apiVersion" in node and "kind" in node:
        return
    for key, child in node.items() if type(node) is dict else enumerate(sequence(node)):
        # A disruption budget has a minAvailable too.
        is_minimum = key == "minAvailable" and not re.search("(?i)budget|pdb", str(path))
        if child and (is_minimum or re.fullmatch(_GANG_SETTING, str(key))):
            yield (*path, key)
        elif type(child) in (dict, list) and key not in _NOT_SEARCHED:
            yield from _gang_settings(child, (*path, key))


def _keeps_spark_app_id(pod_set: PodSet) -> bool:
    """Where Spark does fill it in, the kind has done so too."""
    if _SPARK_APP_ID not in app_id_of(pod_set) or pod_set.has_hidden_metadata:
        return False
    return pod_set.has_own_app_id or (pod_set.subject.is_pod and (ROLE_LABEL in pod_set.labels or not pod_set.sized))


def _unfilled(pod_set: PodSet) -> Problem:
    text = (
        f"Spark does not fill in {_SPARK_APP_ID} in a pod template, and as it stands it cannot be part of "
        "a pod's name and labels"
    )
    outcome = "there would be no gang"
    remediation = "Remove the id, and Spark gives each run its own; or set it in sparkConf"
    return Problem(app_id_path(pod_set), text, remediation, doubtful=True, outcome=outcome)


def _places_read(workload: Workload, found: Found) -> set[Path]:
    """The mappings that the rules look at already."""
    kind = None if found.is_template else kind_of(found.obj)
    patterns = (("metadata",), *kind.templates, *kind.outer_metadata) if kind else (("metadata",),)
    holders = [path for pattern in patterns for path, _ in find(found.obj, pattern)]
    holders += [each.metadata_path for each in workload.pod_sets] + [path for path, _ in workload.outer_metadata]
    elsewhere = {path[:-1] for each in workload.pod_sets for path in each.annotation_paths.values()}
    return {(*holder, field) for holder in holders for field in (_ANNOTATIONS, "labels")} | elsewhere


def _gang_keys(node: Any, path: Path) -> Iterator[Path]:
    for key, child in node.items() if type(node) is dict else enumerate(node):
        if key in _SCHEDULER_OF:
            yield (*path, key)
        elif type(child) in (dict, list) and key not in _NOT_SEARCHED:
            yield from _gang_keys(child, (*path, key))


def _lost(path: Path, workload: Workload, scheduler: str) -> Problem:
    holder, key = path[:-1], str(path[-1])
    text = f"{key} stands under {plain(spell_path(holder[-3:])) or 'nothing'}, and not among the annotations"
    outcome = f"{SCHEDULERS[scheduler].title} would never see it"
    places = [each.metadata_path for each in workload.pod_sets]
    if key in SCHEDULERS[scheduler].keys.on_owners and workload.outer_metadata:
        places = [workload.outer_metadata[-1][0]]
    if holder[:-1] in places and closest(str(holder[-1]), [_ANNOTATIONS]):
        return Problem(
            holder, text, f"Write {_ANNOTATIONS}", fix("rename", holder, _ANNOTATIONS), on_key=True, outcome=outcome
        )
    if holder[-2:-1] == (_ANNOTATIONS,) and type(holder[-1]) is int:
        return Problem(path, text, "Remove the dashes: annotations are a mapping", on_key=True, outcome=outcome)
    nearest = max(
        places, key=lambda place: sum(a == b for a, b in zip(place, path, strict=False)), default=("metadata",)
    )
    return Problem(path, text, f"Move it under {spell_path((*nearest, _ANNOTATIONS))}", on_key=True, outcome=outcome)
