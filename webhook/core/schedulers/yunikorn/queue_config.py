"""YuniKorn's queues.yaml -> its queues, if YuniKorn would load it."""

from typing import Any

from webhook.core.base.cache import Cache
from webhook.core.schedulers.yunikorn.access import read_acl
from webhook.core.schedulers.yunikorn.placement_checks import check_rule
from webhook.core.schedulers.yunikorn.queue_checks import check_queues
from webhook.core.schedulers.yunikorn.queue_schema import (
    SORT_POLICY,
    PartitionSpec,
    QueueSpec,
    RuleSpec,
    read_partitions,
)
from webhook.core.schedulers.yunikorn.queues import (
    ChildTemplate,
    Filter,
    PlacementRule,
    Queue,
    QueueConfig,
    UserLimit,
    positive_or_none,
)

_IMPLICIT_RULE = PlacementRule("provided", "", False, Filter(True, [], []), None)

DEFAULT_SETTINGS = {
    "partitions": [
        {
            "name": "default",
            "placementrules": [{"name": "tag", "value": "namespace", "create": True}],
            "queues": [{"name": "root", "submitacl": "*"}],
        }
    ]
}


def read_queue_config(settings: Any) -> QueueConfig:
    """Raises QueueConfigError. A fault in any partition makes YuniKorn refuse them all."""
    partitions: dict[str, PartitionSpec] = {}
    for partition in read_partitions(settings):
        if partition.name in partitions:
            raise partition.fields.fault("the name appears twice, ignoring letter case", "name")
        partitions[partition.name] = partition
        check_queues(partition.root)
        for rule in partition.rules:
            check_rule(rule, partition.root)
    chosen = partitions.get("default", next(iter(partitions.values())))
    queues: dict[str, Queue] = {}
    _add_queue(queues, chosen.root, None)
    rules = [_placement_rule(rule) for rule in chosen.rules] or [_IMPLICIT_RULE]
    return QueueConfig(queues, rules, Cache(2 * 1024 * 1024, 1024))


def _add_queue(queues: dict[str, Queue], spec: QueueSpec, parent: Queue | None) -> None:
    path = f"{parent.path}.{spec.name.lower()}" if parent else spec.name
    queue = queues[path] = Queue(
        path=path,
        parent=parent,
        is_leaf=not spec.children and not spec.says_parent,
        acls=tuple(map(read_acl, spec.acls)),
        maxima=positive_or_none(spec.maxima),
        applications=spec.applications,
        sort_policy=spec.properties.get(SORT_POLICY, parent.sort_policy if parent else ""),
        template=spec.template or (parent.template if parent else ChildTemplate()),
        user_limits=[
            UserLimit(each.names["users"], each.names["groups"], each.maxima, each.applications) for each in spec.limits
        ],
    )
    for child in spec.children:
        _add_queue(queues, child, queue)


def _placement_rule(spec: RuleSpec) -> PlacementRule:
    return PlacementRule(
        spec.name.lower(),
        spec.value.lower(),
        spec.create,
        Filter(spec.filter_type != "deny", spec.filtered["users"], spec.filtered["groups"]),
        _placement_rule(spec.parent) if spec.parent else None,
    )
