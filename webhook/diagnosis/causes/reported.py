"""The reason that a scheduler gives for a pod, in the words of kube-scheduler's plugins, which all of them use."""

import re
from collections.abc import Sequence

from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import MISSING_POD_GROUP, POD_CONSTRAINT, VOLUME
from webhook.diagnosis.snapshot.index import Index, one_line
from webhook.diagnosis.snapshot.objects import NODES, OTHER_PODS, Pod

_REASONS = (
    (MISSING_POD_GROUP, re.compile(r"(?i)pod ?group\b[^;,:]{0,300} not found"), "Create the PodGroup"),
    (
        VOLUME,
        re.compile(r"(?i)persistentvolume|persistent volumes|volume (node affinity|zone|count)|no available disk"),
        "Create or bind the claim, or add nodes that reach its volume",
    ),
    (
        POD_CONSTRAINT,
        re.compile(r"pod affinity|anti-affinity|topology spread|free ports"),
        "Loosen that constraint, or add nodes that meet it",
    ),
)
_LACKS_ROOM = re.compile("Insufficient |Too many pods|pod number exceeded")


def reported(pending: Sequence[Pod], index: Index) -> Cause | None:
    """A last resort, since a message may be old, and lists a reason for every node that it tried."""
    latest = {event.about: event.message for event in index.events_about(pod.ref for pod in pending)}
    messages = dict.fromkeys([*(pod.message for pod in pending), *latest.values()])
    found = {each: said for said in messages for each in _REASONS if each[1].search(said)}
    if len(found) != 1:
        return None
    [((cause, _, remediation), said)] = found.items()
    # Unless the nodes are known to have room, the lack of it may matter more.
    if _LACKS_ROOM.search(said) and not index.snapshot.unseen.keys().isdisjoint((NODES, OTHER_PODS)):
        return None
    return Cause(cause, f"the scheduler says: {one_line(said)}", remediation, quoted=one_line(said), is_doubtful=True)
