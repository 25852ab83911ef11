"""The registry of rules. Each has one file, with its documentation and its fix."""

from importlib import import_module

from webhook.core.rules.rule import Rule

_MODULES = (
    "declaration.invalid_task_groups",
    "declaration.invalid_quantity",
    "declaration.negative_amount",
    "declaration.empty_task_group",
    "declaration.resource_collision",
    "declaration.int64_overflow",
    "declaration.duplicate_task_group",
    "declaration.invalid_placeholder",
    "metadata.forged_ask",
    "capacity.queue_rejects_gang",
    "capacity.exceeds_limit_range",
    "members.unreachable_minimum",
    "members.pod_exceeds_placeholder",
    "members.oversized_placeholder",
    "members.unknown_task_group",
    "declaration.unknown_key",
    "metadata.invalid_policy_parameter",
    "declaration.suspicious_unit",
    "members.placement_mismatch",
    "metadata.missing_app_id",
    "metadata.misplaced_annotation",
    "members.member_count",
    "declaration.conflicting_declarations",
    "declaration.overridden_declaration",
    "capacity.exceeds_quota",
    "capacity.no_node_fits",
    "members.invalid_device_request",
    "declaration.unrendered_template",
)

_RULES: list[Rule] = [import_module(f"{__name__}.{module}").RULE for module in _MODULES]
RULES = {rule.name: rule for rule in _RULES}
