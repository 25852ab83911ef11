"""YuniKorn's placement rules. Where the user is unknown, every branch is followed."""

from enum import Enum
from typing import NamedTuple

from webhook.core.base.text import plain, quote
from webhook.core.k8s.misspellings import is_slip
from webhook.core.model.queue_assignment import QueueFallback, Rejection
from webhook.core.schedulers.yunikorn.access import User, acl_allows, filter_allows
from webhook.core.schedulers.yunikorn.queue_checks import is_queue_name
from webhook.core.schedulers.yunikorn.queues import Filter, PlacementRule, Queue, QueueConfig


class Submission(NamedTuple):
    """None stands for what is unknown."""

    queue: str | None
    user: User | None
    tags: dict[str, str | None]


class Step(Enum):
    SKIPPED = "the rule gives no queue"
    UNKNOWN = "the rule reads something unknown"


Outcome = str | Rejection | Step
_MOST_GUESSED = 500
_LAST_RESORT = PlacementRule("fixed", "root.default", False, Filter(True, [], []), None)


def place(config: QueueConfig, submission: Submission) -> list[str | Rejection] | None:
    """Each queue path or rejection that can result; None where that cannot be listed."""
    results: list[str | Rejection] = []
    passed_over: Rejection | None = None
    for rule in (*config.rules, _LAST_RESORT):
        goes_on = False
        for outcome in _outcomes(rule, config, submission):
            if outcome is Step.UNKNOWN:
                return None
            if isinstance(outcome, str):
                usable, why = _usable(outcome.lower(), config, submission.user)
                results += [outcome.lower()] if usable is not False else []
                goes_on |= usable is not True
                passed_over = passed_over or (Rejection(outcome.lower(), why) if why else None)
            elif isinstance(outcome, Rejection):
                results.append(outcome)
            else:
                goes_on = True
        if not goes_on:
            return results
    asked = submission.queue
    if not passed_over and asked and asked.lower() not in config.queues:
        passed_over = Rejection(asked, f"queue {quote(asked)} does not exist")
    lead = "the pods name no queue, and " if asked == "" else ""
    return [*results, passed_over or Rejection("", f"{lead}no placement rule finds a queue")]


def fallback(config: QueueConfig, submission: Submission, results: list[str | Rejection]) -> QueueFallback | None:
    """Set where the named queue is missing or unusable, and the application would be placed in another."""
    if not any(rule.name == "provided" for rule in config.rules):
        return None  # no name would be read
    asked, placed = (submission.queue or "").lower(), [each for each in results if isinstance(each, str)]
    is_absolute = asked.startswith("root.")
    if not asked or not placed or any(each == asked or each.endswith(f".{asked}") for each in placed):
        return None
    provided = [each for rule in config.rules if rule.name == "provided" for each in _paths(rule, config, submission)]
    paths = [each.lower() for each in provided if isinstance(each, str)] or [
        asked if is_absolute or asked == "root" else f"root.{asked}"
    ]
    if not set(paths).isdisjoint(placed):
        return None
    if (path := next((each for each in paths if each in config.queues), None)) is None:
        return QueueFallback(
            f"queue {quote(submission.queue)} does not exist", _meant(paths[0], config, submission, placed)
        )
    usable, why = _usable(path, config, submission.user)
    return QueueFallback(why) if usable is False else None


def meant_instead(config: QueueConfig, submission: Submission) -> str | None:
    """For an application that is rejected: the queue that it most likely meant, if it names a missing one."""
    asked = (submission.queue or "").lower()
    path = asked if asked.partition(".")[0] == "root" else f"root.{asked}"
    is_read = asked and any(rule.name == "provided" for rule in config.rules)
    return _meant(path, config, submission, []) if is_read and path not in config.queues else None


def _meant(missing: str, config: QueueConfig, submission: Submission, placed: list[str]) -> str | None:
    """Only a slip counts. A queue that merely has a like name is most likely another team's."""
    leaves = [path for path, queue in config.queues.items() if queue.is_leaf][:_MOST_GUESSED]
    written = missing.split(".")
    meant = [each for each in leaves if _is_mistyped(written, each.split("."))]
    meant = meant or [each for each in leaves if each not in placed and _lacks_parents(written, each.split("."))]
    return meant[0] if len(meant) == 1 and _usable(meant[0], config, submission.user)[0] is not False else None


def _is_mistyped(written: list[str], known: list[str]) -> bool:
    differing = [(one, other) for one, other in zip(written, known, strict=False) if one != other]
    return len(written) == len(known) and len(differing) == 1 and is_slip(*differing[0])


def _lacks_parents(written: list[str], known: list[str]) -> bool:
    """As root.etl does beside root.teams.etl."""
    return len(known) > len(written) > 1 and known[1 - len(written) :] == written[1:]


def nearest_configured(path: str, config: QueueConfig) -> Queue:
    while path not in config.queues and "." in path:
        path = path.rpartition(".")[0]
    return config.queues.get(path) or config.queues["root"]


def _usable(path: str, config: QueueConfig, user: User | None) -> tuple[bool | None, str]:
    queue = nearest_configured(path, config)
    if queue.path == path and not queue.is_leaf:
        return False, f"{plain(path)} is a parent queue"
    answers = [acl_allows(acl, user) for each in queue.with_ancestors() for acl in each.acls]
    if True in answers or None in answers:
        return True if True in answers else None, ""
    return False, f"no ACL lets {quote(user.name) if user else 'anyone'} submit to {plain(path)}"


def _outcomes(rule: PlacementRule, config: QueueConfig, submission: Submission) -> list[Outcome]:
    allowed = filter_allows(rule.filter, submission.user)
    if allowed is False:
        return [Step.SKIPPED]
    outcomes = [
        Step.SKIPPED if isinstance(each, str) and not rule.create and each.lower() not in config.queues else each
        for each in _paths(rule, config, submission)
    ]
    return outcomes if allowed else [*outcomes, Step.SKIPPED]


def _paths(rule: PlacementRule, config: QueueConfig, submission: Submission) -> list[Outcome]:
    user = submission.user.name if submission.user else None
    name = {"fixed": rule.value, "provided": submission.queue, "user": user}.get(rule.name)
    if rule.name == "tag":
        name = submission.tags.get(rule.value, "")
    if not name:
        return [Step.UNKNOWN if name is None else Step.SKIPPED]
    absolute = name.startswith("root" if rule.name == "fixed" else "root.") and rule.name != "user"
    if not absolute and rule.name != "fixed":
        name = name.replace(".", "_dot_")
    if not all(map(is_queue_name, name.split("."))):
        return [Rejection(name, f"{quote(name)} is not a valid queue name")]
    if absolute:
        return [name]
    if rule.parent is None:
        return [f"root.{name}"]
    return [_below(parent, name, config) for parent in _outcomes(rule.parent, config, submission)]


def _below(parent: Outcome, name: str, config: QueueConfig) -> Outcome:
    if not isinstance(parent, str):
        return parent
    path = parent if parent.startswith("root.") else f"root.{parent}"
    queue = config.queues.get(path.lower())
    if queue and queue.is_leaf:
        return Rejection(queue.path, f"a parent rule gives {plain(queue.path)}, which is a leaf")
    return f"{path}.{name}"
