"""A cause from a scheduler's account of the nodes that it tried: "0/4 nodes are available: 3 ..., 1 ..."."""

import re

from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import POD_CONSTRAINT, VOLUME
from webhook.diagnosis.snapshot.index import one_line

_ACCOUNT = re.compile(r"0/[0-9]+ nodes are (?:un)?available: (.*?)(?:\. |$)", re.DOTALL)
# These speak of nodes that the pod was never meant for.
_OTHER_NODES = ("node affinity/selector", "untolerated taint")
_CAUSES = (
    (
        VOLUME,
        ("persistentvolume", "persistent volume", "volume node affinity", "volume zone", "volume count"),
        "Correct its claims, or give it nodes that can reach their volumes",
    ),
    (
        POD_CONSTRAINT,
        ("pod affinity rules", "anti-affinity rules", "topology spread", "free ports"),
        "Relax that constraint, or give it more nodes",
    ),
)


def cause_in(message: str) -> Cause | None:
    """None unless every node that the pod may use was refused for one kind of reason."""
    account = _ACCOUNT.search(message)
    reasons = re.split(r", (?=[0-9]+ )", account[1].lower()) if account else []
    telling = [reason for reason in reasons if not any(words in reason for words in _OTHER_NODES)]
    for cause, phrases, remediation in _CAUSES:
        if account and telling and all(any(words in reason for words in phrases) for reason in telling):
            quoted = one_line(account[0])
            return Cause(cause, f'the scheduler says "{quoted}"', remediation, quoted=quoted)
    return None
