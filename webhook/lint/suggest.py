"""The gang annotations for a workload that has none."""

import json
from collections.abc import Iterator

from webhook.core.base.shapes import spell_path
from webhook.core.base.text import plain, printable
from webhook.core.base.unrendered import is_template
from webhook.core.derivation import derive, slug
from webhook.core.kinds.registry import kind_of
from webhook.core.model import keys
from webhook.core.model.workload import Workload
from webhook.core.schedulers.volcano.scheduler import VOLCANO
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN


def needs_gang(workload: Workload) -> bool:
    has_gang = workload.pod_group or any(each.annotations.get(keys.TASK_GROUPS) for each in workload.pod_sets)
    # A lone pod that names its group, as a Spark executor's template does, joins a gang declared elsewhere.
    is_member = workload.subject.is_pod and any(each.group_name for each in workload.pod_sets)
    is_for_another = workload.chosen_scheduler not in ("", YUNIKORN.name)
    return bool(workload.pod_sets) and not (has_gang or is_member or is_for_another)


def suggest(workload: Workload, where: str) -> Iterator[str]:
    """YAML documents, one for each place that needs lines added."""
    subject = workload.subject
    title = f"{plain(subject.kind)} {plain(subject.name)} ({where})"
    app_id = subject.name if is_template(subject.name) else slug(subject.name, 63) or "app"
    if (operator := workload.operator) and operator.label:
        yield f"---\n# {title}: add under metadata. {operator.name} writes the task groups, from each minReplicas."
        yield f'labels:\n  {operator.label}: "true"'
        if not workload.pod_sets[0].app_id:
            yield f"  {keys.APP_ID}: {json.dumps(app_id)}"
        return
    if any(each.spec.get("schedulerName") == VOLCANO.scheduler_name for each in workload.pod_sets):
        yield from _for_volcano(workload, title)
        return
    roles = derive(workload)
    groups = [role.group for role in roles]
    for pod_set, group in roles:
        yield f"---\n# {title}: add under {printable(spell_path(subject.path + pod_set.metadata_path))}"
        if not pod_set.sized or pod_set.request is None or pod_set.replicas is None:
            yield "# The pods' size or number is not fully stated: check minResource and minMember."
        if not pod_set.app_id and not pod_set.has_own_app_id:
            if (kind := kind_of(subject.written)) and kind.run.repeats:
                yield "# Runs share this id, so set concurrencyPolicy: Forbid."
            yield f"labels:\n  {keys.APP_ID}: {json.dumps(app_id)}"
        yield f"annotations:\n  {keys.TASK_GROUP_NAME}: {json.dumps(group['name'])}"
        # Only the first pod is read, and any may be the first unless another member creates it.
        if not any(each.starts_others and each.name in pod_set.start.after for each in workload.pod_sets):
            yield f"  {keys.TASK_GROUPS}: |-"
            yield from (f"    {line}" for line in json.dumps(groups, indent=2).splitlines())


def _for_volcano(workload: Workload, title: str) -> Iterator[str]:
    if len(workload.pod_sets) == 1 and workload.strays and workload.pod_sets[0].replicas:
        yield f"---\n# {title}: add under {spell_path(workload.subject.path + workload.strays[-1][0])}"
        yield f'annotations:\n  {keys.GROUP_MIN_MEMBER}: "{workload.pod_sets[0].replicas}"'
    else:
        yield f"---\n# {title}: Volcano schedules it, so its gang is a PodGroup, from you or from its operator."
