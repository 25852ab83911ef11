"""The reason that a scheduler gives for a pod, in the words of kube-scheduler's plugins, which all of them use."""

import re
from collections.abc import Sequence

from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import MISSING_POD_GROUP, POD_CONSTRAINT, VOLUME
from webhook.diagnosis.snapshot.index import Index, one_line
from webhook.diagnosis.snapshot.objects import NODES, OTHER_PODS, Pod

# "0/4 nodes are available: 3 ..., 1 ...". YuniKorn puts semicolons between its reasons instead.
_ACCOUNT = re.compile(r"0/[0-9]+ nodes are (?:un)?available: (.*?)(?:\. |$)", re.DOTALL)
_NEXT_REASON = re.compile(r", (?=[0-9]+ )|; *")
_OTHER_NODES = re.compile("node affinity/selector|untolerated taint")  # those that the pod was never meant for
_LACKS_ROOM = re.compile("Insufficient |Too many pods|pod number exceeded")
_REASONS = {
    MISSING_POD_GROUP: (re.compile(r"(?i)pod ?group\b[^;,:]{0,300} not found"), "Create the PodGroup"),
    VOLUME: (
        re.compile(r"(?i)persistent ?volume|volume (node affinity|zone|count)|no available disk"),
        "Correct its claims, or give it nodes that can reach their volumes",
    ),
    POD_CONSTRAINT: (
        re.compile(r"pod affinity rules|anti-affinity rules|topology spread|free ports"),
        "Relax that constraint, or give it more nodes",
    ),
}


def reported(pending: Sequence[Pod], index: Index) -> Cause | None:
    """A last resort, since a message may be old."""
    latest = {event.about: event.message for event in index.events_about(pod.ref for pod in pending)}
    messages = dict.fromkeys([*(pod.message for pod in pending), *latest.values()])
    sees_room = index.snapshot.unseen.keys().isdisjoint((NODES, OTHER_PODS))
    found = {cause.type: cause for message in messages if (cause := _cause_in(message, sees_room))}
    return next(iter(found.values())) if len(found) == 1 else None


def _cause_in(message: str, sees_room: bool) -> Cause | None:
    """None unless every node that would have room for the pod was refused for one kind of reason."""
    account = _ACCOUNT.search(message)
    reasons = [each for each in _NEXT_REASON.split(account[1] if account else message) if each.strip()]
    telling = [
        each for each in reasons if not _OTHER_NODES.search(each) and not (sees_room and _LACKS_ROOM.search(each))
    ]
    for cause, (words, remediation) in _REASONS.items():
        if telling and all(map(words.search, telling)):
            quoted = one_line(account[0] if account else message)
            return Cause(cause, f'the scheduler says "{quoted}"', remediation, quoted=quoted, is_doubtful=True)
    return None
