"""The gang annotations for a workload that has none."""

import json
import re
from collections.abc import Iterator

from webhook.core.base.shapes import Json, dig, spell_path
from webhook.core.base.text import plain, printable
from webhook.core.base.unrendered import is_template
from webhook.core.k8s.resources import as_min_resource
from webhook.core.kinds.generated import generated_group
from webhook.core.model import keys
from webhook.core.model.workload import PodSet, Workload


def needs_gang(workload: Workload) -> bool:
    has_gang = workload.pod_group or any(each.annotations.get(keys.TASK_GROUPS) for each in workload.pod_sets)
    # A lone pod that names its group, as a Spark executor's template does, joins a gang declared elsewhere.
    is_member = workload.subject.kind == "Pod" and any(each.group_name for each in workload.pod_sets)
    is_for_another = dig(workload.subject.written, "spec", "batchScheduler") not in (None, "yunikorn")
    return bool(workload.pod_sets) and not (has_gang or is_member or is_for_another)


def suggest(workload: Workload, where: str) -> Iterator[str]:
    """YAML documents, one for each place that needs lines added."""
    subject = workload.subject
    title = f"{plain(subject.kind)} {plain(subject.name)} ({where})"
    app_id = subject.name if is_template(subject.name) else _slug(subject.name, 63) or "app"
    if subject.kind in ("RayCluster", "RayJob"):
        yield f"---\n# {title}: add under metadata. KubeRay writes the task groups, from each minReplicas."
        yield 'labels:\n  ray.io/gang-scheduling-enabled: "true"'
        if not workload.pod_sets[0].app_id:
            yield f"  {keys.APP_ID}: {json.dumps(app_id)}"
        return
    if any(each.spec.get("schedulerName") == "volcano" for each in workload.pod_sets):
        yield from _for_volcano(workload, title)
        return
    members = [each for each in workload.pod_sets if each.count != 0 and not _is_spark_submitter(each)]
    names = _group_names(members)
    groups = [_group(pod_set, name) for pod_set, name in zip(members, names, strict=True)]
    for pod_set, name in zip(members, names, strict=True):
        yield f"---\n# {title}: add under {printable(spell_path(subject.path + pod_set.metadata_path))}"
        if not pod_set.sized or pod_set.request is None or pod_set.count is None:
            yield "# The pods' size or number is not fully stated: check minResource and minMember."
        if not pod_set.app_id and not pod_set.has_own_app_id:
            if subject.kind == "CronJob":
                yield "# Runs share this id, so set concurrencyPolicy: Forbid."
            yield f"labels:\n  {keys.APP_ID}: {json.dumps(app_id)}"
        yield f"annotations:\n  {keys.TASK_GROUP_NAME}: {json.dumps(name)}"
        # A Spark driver always comes first; elsewhere any pod may.
        if not (_is_spark(pod_set) and pod_set.name == "executor"):
            yield f"  {keys.TASK_GROUPS}: |-"
            yield from (f"    {line}" for line in json.dumps(groups, indent=2).splitlines())


def _for_volcano(workload: Workload, title: str) -> Iterator[str]:
    if len(workload.pod_sets) == 1 and workload.strays and workload.pod_sets[0].count:
        yield f"---\n# {title}: add under {spell_path(workload.subject.path + workload.strays[-1][0])}"
        yield f'annotations:\n  {keys.GROUP_MIN_MEMBER}: "{workload.pod_sets[0].count}"'
    else:
        yield f"---\n# {title}: Volcano schedules it, so its gang is a PodGroup, from you or from its operator."


def _is_spark(pod_set: PodSet) -> bool:
    return pod_set.subject.kind.endswith("SparkApplication")


def _is_spark_submitter(pod_set: PodSet) -> bool:
    return _is_spark(pod_set) and pod_set.name == "job"


def _slug(text: str, length: int) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:length].strip("-")


def _group_names(pod_sets: list[PodSet]) -> list[str]:
    names: list[str] = []
    for index, each in enumerate(pod_sets):
        name = each.group_name or _slug(f"spark-{each.name}" if _is_spark(each) else each.name, 40) or "workers"
        names.append(f"{name}-{index}" if name in names else name)
    return names


def _group(pod_set: PodSet, name: str) -> Json:
    request = pod_set.request or {}
    group = generated_group(name, pod_set.initial_count or 1, request, pod_set.spec)
    return group | {"minResource": as_min_resource(request)}
