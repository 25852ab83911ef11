"""What a queues.yaml may hold. Release 1.9 has every key of 1.6 to 1.8, and gives each the same type."""

from typing import Any, NamedTuple

from webhook.core.base.text import closest, plain, quote
from webhook.core.k8s.resources import Resources
from webhook.core.schedulers.yunikorn.queue_fields import Fields

_NODE_SORT_POLICIES = ("fair", "binpacking")
_PARTITION_KEYS = ("name", "queues", "placementrules", "limits", "preemption", "nodesortpolicy", "usergroupresolver")
_QUEUE_KEYS = (
    "name",
    "parent",
    "resources",
    "maxapplications",
    "properties",
    "adminacl",
    "submitacl",
    "childtemplate",
    "queues",
    "limits",
)
ACL_KEYS = ("submitacl", "adminacl")


class LimitSpec(NamedTuple):
    fields: Fields
    names: dict[str, list[str]]  # under `users` and `groups`
    maxima: Resources
    applications: int
    as_written: tuple[object, ...]  # to compare: to YuniKorn, 1Gi is not 1024Mi, and an empty list is not none


class TemplateSpec(NamedTuple):
    properties: dict[str, str]
    maxima: Resources
    applications: int


class QueueSpec(NamedTuple):
    fields: Fields
    name: str
    says_parent: bool
    guaranteed: Resources
    maxima: Resources
    applications: int
    properties: dict[str, str]
    acls: list[str]  # in the order of ACL_KEYS
    template: TemplateSpec | None
    children: list["QueueSpec"]
    limits: list[LimitSpec]


class RuleSpec(NamedTuple):
    fields: Fields
    name: str
    value: str
    create: bool
    filter_type: str
    filtered: dict[str, list[str]]  # under `users` and `groups`
    parent: "RuleSpec | None"


class PartitionSpec(NamedTuple):
    fields: Fields
    name: str
    root: QueueSpec
    rules: list[RuleSpec]


def read_partitions(settings: Any) -> list[PartitionSpec]:
    """Raises QueueConfigError."""
    top = Fields(settings, (), "the configuration").only("partitions", "checksum")
    top.text("checksum")
    partitions = [_partition(each) for each in top.mappings("partitions")]
    if not partitions:
        raise top.fault("it has no partitions")
    return partitions


def _partition(entry: Fields) -> PartitionSpec:
    name = entry.text("name").lower() or "default"
    fields = entry.labelled(f"partition {plain(name)}").only(*_PARTITION_KEYS)
    preemption = fields.mapping("preemption").only("enabled", "quotapreemptionenabled")
    for key in preemption.written_keys():
        preemption.flag(key)
    fields.mapping("usergroupresolver").only("type").text("type")
    _node_sorting(fields.mapping("nodesortpolicy").only("type", "resourceweights"))
    root, limits = _root(fields), _limits(fields)
    if limits and root.limits and [each.as_written for each in limits] != [each.as_written for each in root.limits]:
        raise fields.fault("its limits differ from those of the root queue; keep one of the two", "limits")
    rules = [_rule(each) for each in fields.mappings("placementrules")]
    return PartitionSpec(fields, name, root._replace(limits=root.limits or limits), rules)


def _node_sorting(fields: Fields) -> None:
    policy, weights = fields.text("type"), fields.mapping("resourceweights")
    if policy and policy not in _NODE_SORT_POLICIES:
        guess = closest(policy, _NODE_SORT_POLICIES, 0.5) or " or ".join(_NODE_SORT_POLICIES)
        raise fields.fault(f"unknown type {quote(policy)}; write {guess}", "type")
    for name in weights.written_keys():
        weights.number(name)


def _root(partition: Fields) -> QueueSpec:
    """YuniKorn puts a root above the queues, unless the only one is named so."""
    if not partition.has("queues"):
        raise partition.fault("it has no queues")
    top = partition.mappings("queues")
    if len(top) == 1 and top[0].text("name").lower() == "root":
        return _queue(top[0], "")
    inserted = _queue(Fields({"name": "root"}, partition.path, ""), "")
    return inserted._replace(children=[_queue(each, "root.") for each in top])


def _queue(entry: Fields, prefix: str) -> QueueSpec:
    name = entry.text("name")
    fields = entry.labelled(f"queue {plain(prefix + name)}").only(*_QUEUE_KEYS)
    resources = fields.mapping("resources").only("guaranteed", "max")
    if not prefix and (resources.has("guaranteed") or resources.has("max")):
        raise fields.fault("the root takes its resources from the nodes, and may not set any", "resources")
    children = [_queue(each, f"{prefix}{name}.") for each in fields.mappings("queues")]
    says_parent = fields.flag("parent") or not prefix
    return QueueSpec(
        fields=fields,
        name=name,
        says_parent=says_parent,
        guaranteed=resources.mapping("guaranteed").labelled(fields.label).amounts(),
        maxima=resources.mapping("max").labelled(fields.label).amounts(),
        applications=fields.count("maxapplications"),
        properties=fields.mapping("properties").table(),
        acls=[fields.text(key) for key in ACL_KEYS],
        template=_template(fields.mapping("childtemplate"), says_parent or bool(children)),
        children=children,
        limits=_limits(fields),
    )


def _template(fields: Fields, is_used: bool) -> TemplateSpec | None:
    """The quantities are not parsed in a leaf's template, or in one whose values are all empty."""
    resources = fields.only("maxapplications", "properties", "resources").mapping("resources").only("guaranteed", "max")
    properties, guaranteed, maxima = (
        fields.mapping("properties"),
        resources.mapping("guaranteed"),
        resources.mapping("max"),
    )
    values = [value for part in (properties, guaranteed, maxima) for value in part.table().values()]
    if not (fields.count("maxapplications") or any(values)) or not is_used:
        return None
    guaranteed.amounts()
    return TemplateSpec(properties.table(), maxima.amounts(), fields.count("maxapplications"))


def _limits(holder: Fields) -> list[LimitSpec]:
    return [_limit(each.labelled(f"a limit of {holder.label}")) for each in holder.mappings("limits")]


def _limit(fields: Fields) -> LimitSpec:
    maxima = fields.only("limit", "users", "groups", "maxresources", "maxapplications").mapping("maxresources")
    names, applications = _users_and_groups(fields), fields.count("maxapplications")
    present = [fields.has(key) for key in ("users", "groups", "maxresources")]
    as_written = (fields.text("limit"), names, maxima.table(), applications, present)
    return LimitSpec(fields, names, maxima.amounts(), applications, as_written)


def _rule(entry: Fields) -> RuleSpec:
    name = entry.text("name")
    fields = entry.labelled(f"placement rule {quote(name)}").only("name", "create", "filter", "parent", "value")
    only = fields.mapping("filter").only("type", "users", "groups")
    return RuleSpec(
        fields=fields,
        name=name,
        value=fields.text("value"),
        create=fields.flag("create"),
        filter_type=only.text("type"),
        filtered=_users_and_groups(only),
        parent=_rule(fields.mapping("parent")) if fields.has("parent") else None,
    )


def _users_and_groups(fields: Fields) -> dict[str, list[str]]:
    return {key: fields.texts(key) for key in ("users", "groups")}
