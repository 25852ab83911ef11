"""Every rule, in the order of the manual."""

from webhook.core.rules.capacity import exceeds_limit_range, exceeds_quota, no_node_fits, queue_rejects_gang
from webhook.core.rules.declaration import (
    conflicting_declarations,
    duplicate_task_group,
    empty_task_group,
    int64_overflow,
    invalid_placeholder,
    invalid_quantity,
    invalid_task_groups,
    negative_amount,
    overridden_declaration,
    resource_collision,
    suspicious_unit,
    unknown_key,
    unrendered_template,
)
from webhook.core.rules.members import (
    invalid_device_request,
    member_count,
    oversized_placeholder,
    placement_mismatch,
    pod_exceeds_placeholder,
    unknown_task_group,
    unreachable_minimum,
)
from webhook.core.rules.metadata import (
    forged_ask,
    invalid_policy_parameter,
    misplaced_annotation,
    missing_app_id,
    reused_app_id,
)

_RULES = (
    invalid_task_groups.RULE,
    invalid_quantity.RULE,
    negative_amount.RULE,
    empty_task_group.RULE,
    resource_collision.RULE,
    int64_overflow.RULE,
    duplicate_task_group.RULE,
    invalid_placeholder.RULE,
    forged_ask.RULE,
    queue_rejects_gang.RULE,
    exceeds_limit_range.RULE,
    unreachable_minimum.RULE,
    pod_exceeds_placeholder.RULE,
    oversized_placeholder.RULE,
    unknown_task_group.RULE,
    unknown_key.RULE,
    invalid_policy_parameter.RULE,
    suspicious_unit.RULE,
    placement_mismatch.RULE,
    missing_app_id.RULE,
    reused_app_id.RULE,
    misplaced_annotation.RULE,
    member_count.RULE,
    conflicting_declarations.RULE,
    overridden_declaration.RULE,
    exceeds_quota.RULE,
    no_node_fits.RULE,
    invalid_device_request.RULE,
    unrendered_template.RULE,
)
RULES = {rule.name: rule for rule in _RULES}
