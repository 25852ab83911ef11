"""Every rule, in the order of the manual."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain

from webhook.core.base.problem import Problem
from webhook.core.rules.capacity import exceeds_quota, no_node_fits, queue_rejects_gang, refused_pods
from webhook.core.rules.declaration import (
    duplicate_task_group,
    empty_task_group,
    int64_overflow,
    invalid_quantity,
    negative_amount,
    suspicious_unit,
    unknown_key,
    unrendered_template,
)
from webhook.core.rules.members import (
    ineffective_minimum,
    last_wave,
    member_count,
    missing_pod_group,
    oversized_minimum,
    rollout_deadlock,
    unreachable_minimum,
)
from webhook.core.rules.metadata import misplaced_annotation, wrong_scheduler
from webhook.core.rules.rule import Rule, WorkloadView
from webhook.core.rules.volcano import hard_spread, invalid_device_request, partial_start
from webhook.core.rules.yunikorn import (
    conflicting_declarations,
    exceeds_limit_range,
    forged_ask,
    invalid_placeholder,
    invalid_policy_parameter,
    invalid_task_groups,
    missing_app_id,
    overridden_declaration,
    oversized_placeholder,
    placement_mismatch,
    pod_exceeds_placeholder,
    resource_collision,
    reused_app_id,
    underivable_gang,
    unknown_field,
    unknown_queue,
    unknown_task_group,
    unreserved_constraint,
)

_Check = Callable[[WorkloadView], Iterable[Problem]]


def _also(rule: Rule, added: _Check) -> Rule:
    """The rule with one more check on workloads."""
    own = rule.on_workload
    return rule._replace(on_workload=partial(_both, own, added) if own else added)


def _both(first: _Check, second: _Check, view: WorkloadView) -> Iterable[Problem]:
    return chain(first(view), second(view))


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
    underivable_gang.RULE,
    queue_rejects_gang.RULE,
    _also(exceeds_limit_range.RULE, refused_pods.check_limit_ranges),
    unreachable_minimum.RULE._replace(foresee=partial(_both, last_wave.check, hard_spread.check)),
    pod_exceeds_placeholder.RULE,
    oversized_placeholder.RULE,
    unknown_task_group.RULE,
    _also(unknown_key.RULE, missing_pod_group.check)._replace(on_declaration=unknown_field.check_fields),
    invalid_policy_parameter.RULE,
    suspicious_unit.RULE,
    placement_mismatch.RULE,
    unreserved_constraint.RULE,
    missing_app_id.RULE,
    reused_app_id.RULE,
    wrong_scheduler.RULE,
    misplaced_annotation.RULE,
    member_count.RULE,
    ineffective_minimum.RULE._replace(foresee=partial_start.check),
    oversized_minimum.RULE,
    rollout_deadlock.RULE,
    conflicting_declarations.RULE,
    overridden_declaration.RULE,
    unknown_queue.RULE,
    _also(exceeds_quota.RULE, refused_pods.check_quotas),
    no_node_fits.RULE,
    invalid_device_request.RULE,
    unrendered_template.RULE,
)
RULES = {rule.name: rule for rule in _RULES}
