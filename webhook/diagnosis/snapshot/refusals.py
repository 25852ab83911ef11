"""The only place that reads the API server's refusals, as controllers pass them on."""

import re
from typing import NamedTuple

_REFUSED = re.compile(r"is forbidden: |denied (?:the )?request|failed calling webhook|\" is invalid: ")
# Volcano's job controller prints the Go struct of each error.
_GO_MESSAGE = re.compile(r'Message:"((?:[^"\\]|\\.)*)')
_GO_ESCAPE = re.compile(r"\\(.)")
# What stands before this names the controller's step and one pod, and says nothing of the reason.
_REASON_START = re.compile(
    r"(?<=is forbidden: )|admission webhook |failed calling webhook |\w+ \"[^\"]*\" is invalid: "
)


class ApiRefusal(NamedTuple):
    reason: str
    is_by_quota: bool


def refusal_in(message: str) -> ApiRefusal | None:
    if struct := _GO_MESSAGE.search(message):
        message = _GO_ESCAPE.sub(lambda escape: " " if escape[1] == "n" else escape[1], struct[1])
    if not _REFUSED.search(message):
        return None
    start = _REASON_START.search(message)
    reason = message[start.start() if start else 0 :]
    return ApiRefusal(reason, reason.startswith(("exceeded quota", "failed quota")))
