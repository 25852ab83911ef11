"""Who may use a queue or a placement rule. An answer of None means 'it depends on who submits'."""

import json
import re
from typing import NamedTuple

from webhook.core.base.shapes import mapping, sequence, string
from webhook.core.schedulers.yunikorn.queues import Acl, Filter

# YuniKorn drops the entries that fail these, so `system:serviceaccount:...` in an ACL grants nothing.
_ACL_USER = r"[_a-zA-Z][a-zA-Z0-9_.@-]*\$?"
_ACL_GROUP = r"[_a-zA-Z][a-zA-Z0-9_-]*"
# Filters and limits take more.
NAME_PATTERNS = {"users": r"[_a-zA-Z][a-zA-Z0-9:#/_.@-]*\$?", "groups": r"[_a-zA-Z][a-zA-Z0-9:_.-]*"}


class User(NamedTuple):
    name: str
    groups: tuple[str, ...]


def read_user(annotation: str) -> User | None:
    try:
        info = mapping(json.loads(annotation or "{}"))
    except (ValueError, RecursionError):
        return None
    name = string(info.get("user"))
    return User(name, tuple(map(string, sequence(info.get("groups"))))) if name else None


def read_acl(text: str) -> Acl:
    users, _, groups = text.partition(" ")
    return Acl(
        "*" in (users, groups),
        frozenset(user for user in users.split(",") if re.fullmatch(_ACL_USER, user)),
        frozenset(group for group in groups.split(",") if re.fullmatch(_ACL_GROUP, group)),
    )


def acl_allows(acl: Acl, user: User | None) -> bool | None:
    if acl.everyone or not (acl.users or acl.groups):
        return acl.everyone
    return None if user is None else user.name in acl.users or not acl.groups.isdisjoint(user.groups)


def filter_allows(only: Filter, user: User | None) -> bool | None:
    if not only.users and not only.groups:
        return only.allow
    if user is None:
        return None
    try:
        matched = _matches(only.users, NAME_PATTERNS["users"], user.name) or any(
            _matches(only.groups, NAME_PATTERNS["groups"], group) for group in user.groups
        )
    except re.error:
        return None  # Go may read an expression that Python cannot
    return matched == only.allow


def is_expression(entry: str) -> bool:
    return re.search(r"[\^$*+?()\[{}|]", entry) is not None


def _matches(entries: list[str], valid: str, name: str) -> bool:
    if len(entries) == 1 and is_expression(entries[0]):
        if "[:" in entries[0]:
            raise re.error("Python has no POSIX classes")
        return re.search(entries[0], name) is not None
    return name in entries and re.fullmatch(valid, name) is not None
