"""Gives an automatic gang back the time that its pods spent behind scheduling gates.

YuniKorn first reads a pod when its last gate is lifted, but counts the gang's timeout from the pod's creation.
"""

import time
from datetime import datetime

from webhook.admission.verdict import Operation, changes
from webhook.core.base.shapes import dig, string
from webhook.core.derivation.defaulting import asks
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys, policy_parameters
from webhook.core.schedulers.yunikorn.policy_parameters import LONGEST_TIMEOUT, TIMEOUT

# After release 1.9 a stated timeout lets a restart of YuniKorn fail a Hard gang, so none is stated for a trifle.
_NEGLIGIBLE_PART = 0.1


def timeout_changes(pod: PodSet, old: PodSet) -> list[Operation]:
    """For the update of a pod. A second invocation finds the parameters changed, and leaves them."""
    written = old.annotation(keys.POLICY_PARAMETERS)
    is_lifted = old.spec.get("schedulingGates") and not pod.spec.get("schedulingGates")
    if not (is_lifted and asks(pod) and pod.annotation(keys.POLICY_PARAMETERS) == written):
        return []
    timeout, waited = policy_parameters.read(written).timeout_seconds, _age(old)
    if waited < timeout * _NEGLIGIBLE_PART:
        return []
    words = [each.word for each in policy_parameters.split(written) if each.key != TIMEOUT]
    words.append(f"{TIMEOUT}={min(timeout + waited, LONGEST_TIMEOUT)}")
    return changes("/metadata/annotations", pod.annotations, {keys.POLICY_PARAMETERS: " ".join(words)})


def _age(pod: PodSet) -> int:
    try:
        created = datetime.fromisoformat(string(dig(pod.subject.written, "metadata", "creationTimestamp")))
        return int(time.time() - created.timestamp())
    except ValueError:
        return 0
