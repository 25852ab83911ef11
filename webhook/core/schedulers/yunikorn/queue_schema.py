"""What a queues.yaml may hold. Release 1.9 has every key of 1.6 to 1.8, and gives each the same type."""

from typing import Any

from webhook.core.base.text import closest, plain, quote
from webhook.core.schedulers.yunikorn.queue_fields import Fields
from webhook.core.schedulers.yunikorn.queues import ChildTemplate, positive_or_none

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
SORT_POLICY = "application.sort.policy"


class LimitSpec:
    def __init__(self, fields: Fields) -> None:
        self.fields = fields.only("limit", "users", "groups", "maxresources", "maxapplications")
        maxima = fields.mapping("maxresources")
        self.names = _users_and_groups(fields)
        self.applications = fields.count("maxapplications")
        present = [fields.has(key) for key in ("users", "groups", "maxresources")]
        # To compare: to YuniKorn, 1Gi is not 1024Mi, and an empty list is not none.
        self.as_written = (fields.text("limit"), self.names, maxima.table(), self.applications, present)
        self.maxima = maxima.amounts()


class QueueSpec:
    def __init__(self, entry: Fields, prefix: str) -> None:
        self.name = entry.text("name")
        self.fields = fields = entry.labelled(f"queue {plain(prefix + self.name)}").only(*_QUEUE_KEYS)
        resources = fields.mapping("resources").only("guaranteed", "max")
        if not prefix and (resources.has("guaranteed") or resources.has("max")):
            raise fields.fault("the root takes its resources from the nodes, and may not set any", "resources")
        self.children: list[QueueSpec] = [
            QueueSpec(each, f"{prefix}{self.name}.") for each in fields.mappings("queues")
        ]
        self.says_parent = fields.flag("parent") or not prefix
        self.guaranteed = resources.mapping("guaranteed").labelled(fields.label).amounts()
        self.maxima = resources.mapping("max").labelled(fields.label).amounts()
        self.applications = fields.count("maxapplications")
        self.properties = fields.mapping("properties").table()
        self.acls = [fields.text(key) for key in ACL_KEYS]
        self.template = _template(fields.mapping("childtemplate"), self.says_parent or bool(self.children))
        self.limits = _limits(fields)


class RuleSpec:
    def __init__(self, entry: Fields) -> None:
        self.name = entry.text("name")
        self.fields = fields = entry.labelled(f"placement rule {quote(self.name)}")
        fields.only("name", "create", "filter", "parent", "value")
        only = fields.mapping("filter").only("type", "users", "groups")
        self.value = fields.text("value")
        self.create = fields.flag("create")
        self.filter_type = only.text("type")
        self.filtered = _users_and_groups(only)
        self.parent: RuleSpec | None = RuleSpec(fields.mapping("parent")) if fields.has("parent") else None


class PartitionSpec:
    def __init__(self, entry: Fields) -> None:
        self.name = entry.text("name").lower() or "default"
        self.fields = fields = entry.labelled(f"partition {plain(self.name)}").only(*_PARTITION_KEYS)
        preemption = fields.mapping("preemption").only("enabled", "quotapreemptionenabled")
        for key in preemption.written_keys():
            preemption.flag(key)
        fields.mapping("usergroupresolver").only("type").text("type")
        _node_sorting(fields.mapping("nodesortpolicy").only("type", "resourceweights"))
        self.root = root = _root(fields)
        limits = _limits(fields)
        if limits and root.limits and [each.as_written for each in limits] != [each.as_written for each in root.limits]:
            raise fields.fault("its limits differ from those of the root queue; keep one of the two", "limits")
        root.limits = root.limits or limits
        self.rules = [RuleSpec(each) for each in fields.mappings("placementrules")]


def read_partitions(settings: Any) -> list[PartitionSpec]:
    """Raises QueueConfigError."""
    top = Fields(settings, (), "the configuration").only("partitions", "checksum")
    top.text("checksum")
    partitions = [PartitionSpec(each) for each in top.mappings("partitions")]
    if not partitions:
        raise top.fault("it has no partitions")
    return partitions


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
        return QueueSpec(top[0], "")
    inserted = QueueSpec(Fields({"name": "root"}, partition.path, ""), "")
    inserted.children = [QueueSpec(each, "root.") for each in top]
    return inserted


def _template(fields: Fields, is_used: bool) -> ChildTemplate | None:
    """The quantities are not parsed in a leaf's template, or in one whose values are all empty."""
    resources = fields.only("maxapplications", "properties", "resources").mapping("resources").only("guaranteed", "max")
    properties = fields.mapping("properties")
    guaranteed, maxima = resources.mapping("guaranteed"), resources.mapping("max")
    values = [value for part in (properties, guaranteed, maxima) for value in part.table().values()]
    applications = fields.count("maxapplications")
    if not (applications or any(values)) or not is_used:
        return None
    guaranteed.amounts()
    return ChildTemplate(properties.text(SORT_POLICY), positive_or_none(maxima.amounts()), applications)


def _limits(holder: Fields) -> list[LimitSpec]:
    return [LimitSpec(each.labelled(f"a limit of {holder.label}")) for each in holder.mappings("limits")]


def _users_and_groups(fields: Fields) -> dict[str, list[str]]:
    return {key: fields.texts(key) for key in ("users", "groups")}
