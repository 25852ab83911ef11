"""What YuniKorn demands of its placement rules. Each check raises QueueConfigError."""

import re

from webhook.core.base.text import closest, plain, quote
from webhook.core.schedulers.yunikorn import goregexp
from webhook.core.schedulers.yunikorn.access import NAME_PATTERNS, is_expression
from webhook.core.schedulers.yunikorn.queue_checks import QUEUE_NAME_RULE, is_queue_name
from webhook.core.schedulers.yunikorn.queue_schema import QueueSpec, RuleSpec

_RULES = ("provided", "user", "fixed", "tag")


def check_rule(rule: RuleSpec, root: QueueSpec) -> None:
    chain = _chain(rule)
    for link in chain:
        _check_name_and_value(link)
        _check_filter(link)
    fixed: list[str] = []
    for link in chain:
        if link.name != "fixed":
            break
        fixed.append(link.value)
    if fixed:
        path = ".".join(fixed if fixed[0].startswith("root") else ["root", *fixed]).lower()
        if cause := _misfit(path, root, rule.create, is_whole=len(fixed) == len(chain)):
            raise rule.fields.fault(cause, *["parent"] * (len(chain) - len(fixed)), "value")


def _chain(rule: RuleSpec) -> list[RuleSpec]:
    """The topmost parent first."""
    return [*_chain(rule.parent), rule] if rule.parent else [rule]


def _check_name_and_value(rule: RuleSpec) -> None:
    fault, name, value = rule.fields.fault, rule.name.lower(), rule.value.lower()
    if name not in _RULES:
        guess = closest(name, _RULES)
        hint = f"; did you mean '{guess}'?" if guess else ""
        raise fault(f"{quote(rule.name)} is not one of {', '.join(_RULES)}{hint}", "name")
    if name in ("fixed", "tag") and not value:
        raise fault("it has no value")
    if name == "fixed" and not all(map(is_queue_name, value.split("."))):
        raise fault(f"each part of {quote(rule.value)} must be {QUEUE_NAME_RULE}", "value")
    if name == "fixed" and value.startswith("root") and rule.parent:
        raise fault(f"{quote(rule.value)} starts with root, so the rule may not have a parent", "value")


def _check_filter(rule: RuleSpec) -> None:
    fault = rule.fields.fault
    if rule.filter_type.lower() not in ("", "allow", "deny"):
        raise fault(f"the filter's type {quote(rule.filter_type)} is not allow or deny", "filter", "type")
    for key, entries in rule.filtered.items():
        # In a longer list, YuniKorn drops what is not a name.
        if len(entries) != 1 or re.fullmatch(NAME_PATTERNS[key], entries[0]):
            continue
        if not is_expression(entries[0]) or goregexp.is_malformed(entries[0]):
            cause = f"{quote(entries[0])} in the filter's {key} is not a name, or a regular expression of Go"
            raise fault(cause, "filter", key)


def _misfit(path: str, root: QueueSpec, create: bool, is_whole: bool) -> str:
    """Why the fixed start of a rule's path does not suit the queues. Only `parent: true` makes a parent here."""
    queue, candidates = root, [root]
    for name in path.split("."):
        if not candidates and not queue.says_parent:
            return f"{plain(path)} cannot be created below the leaf {plain(queue.name)}"
        found = next((each for each in candidates if each.name == name), None)
        if found is None:
            hint = "; YuniKorn looks for it in lower case" * any(each.name.lower() == name for each in candidates)
            return "" if create else f"queue {plain(path)} does not exist, and create is not set{hint}"
        queue, candidates = found, found.children
    if is_whole:
        return f"{plain(path)} is a parent queue" if queue.says_parent else ""
    return "" if queue.says_parent else f"queue {plain(path)} needs `parent: true`, since the rule places below it"
