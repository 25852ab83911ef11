from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.shapes import total
from webhook.core.base.text import plain
from webhook.core.model.context import Context
from webhook.core.model.declaration import Count
from webhook.core.model.gang import Gang
from webhook.core.model.start_order import initial_pods
from webhook.core.model.workload import PodGroup
from webhook.core.rules.members import ranks
from webhook.core.rules.rule import Rule, every_api


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    yield from ranks.check(gang)
    pod_group = gang.pod_group
    if pod_group is None or pod_group.refusal or gang.subject.joins_owner:
        return
    yield from pod_group.gaps
    minimum = gang.minimum
    if minimum is None:
        return
    if minimum.value == 0:
        yield from _guards_nothing(gang, pod_group, minimum)
    elif (minimum.value or 0) < pod_group.role_total:
        yield from _switches_roles_off(gang, pod_group, minimum)


def _guards_nothing(gang: Gang, pod_group: PodGroup, minimum: Count) -> Iterator[Problem]:
    pods = total([each.replicas for each in gang.members])
    # Controllers write such a PodGroup for a workload that is scaled to zero.
    is_generated = gang.gang_api.is_object and gang.subject.is_owned
    is_unset = not any(count.path == minimum.path for _, count in gang.declaration.counts)
    if is_generated or (gang.members and pods in (0, 1)) or any(each.least for each in pod_group.subgroups):
        return
    if is_unset and gang.workload.pod_sets:
        return
    field = plain(minimum.field)
    text = (
        f"{field} is {'not set' if is_unset else 0}, so {gang.gang_api.title} starts the pods one by one, with no gang"
    )
    meant = pod_group.role_total or initial_pods(gang).size
    yield gang.anchor(Problem(minimum.path, text, f"Set {field} to {meant or 'the pods that must start together'}"))


def _switches_roles_off(gang: Gang, pod_group: PodGroup, minimum: Count) -> Iterator[Problem]:
    # Where some pods wait, a minimum below the sum is what lets the gang start.
    if not any(count.text and count.value for count in pod_group.roles.values()) or initial_pods(gang).held:
        return
    field, meant = plain(minimum.field), pod_group.role_total
    text = (
        f"{field} {minimum.value} is below the sum of the tasks' minimums, so {gang.gang_api.title} "
        "enforces none of those, and may start the gang without a task"
    )
    # A higher minimum could hang: on a queue's limit, or on roles that the joining pods do not carry.
    is_safe = gang.workload.pod_sets and not (gang.assignment and gang.assignment.limits)
    repair = fix("set", minimum.path, meant) if is_safe else None
    yield gang.anchor(Problem(minimum.path, text, f"Raise it to {meant}, or remove the tasks' minimums", repair))


RULE: Rule = Rule(
    name="ineffective-minimum",
    severity="warning",
    summary="The gang can start without all the pods or resources that its author meant it to wait for.",
    why="""A PodGroup without minMember is no gang. A training job that is not elastic needs all its replicas, so a
    lower minimum lets some start and wait for the others. Operators leave things out of the PodGroups that they
    create, such as Spark's `4g` of memory, or a GPU that is stated only as a limit.

    Volcano has more ways to start a gang in part. It ignores the tasks' minimums if the job's minimum is below
    their sum. It binds pods without requests one by one. It counts pods that have succeeded towards the minimum, so
    a Job's later waves are no gangs, and neither are the later runs of a CronJob that names one PodGroup.""",
    example="minAvailable: 3\ntasks:\n- {name: ps, replicas: 2}\n- {name: worker, replicas: 5, minAvailable: 2}",
    instead="minAvailable: 4\ntasks: ...",
    covers=every_api,
    on_gang=check,
)
