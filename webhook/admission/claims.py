"""The claims of an object under review: a workload has them read, and a pod may have to wait for one."""

from webhook.admission.automatic import Lookup, OwnerNeededError, OwnerReading, with_surroundings
from webhook.core.base.problem import Problem
from webhook.core.base.text import clip, printable
from webhook.core.model.context import Context
from webhook.core.model.mounts import ClaimsToRead, wanted_by
from webhook.core.model.owner_tracing import Owner
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.host_ports import NOT_RESERVED
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_MARKS = (
    (
        keys.AWAITED_CLAIM,
        "placeholders may stand out of its reach",
        "Have the claim bound; the controller of a denied pod tries again",
        False,
    ),
    (NOT_RESERVED, "nothing is reserved, and the pods start one by one", "Remove that cause for the next run", True),
)


def with_claims(workload: Workload, old: Workload | None, context: Context, reading: OwnerReading | None) -> Context:
    """For a workload that brings claims to a YuniKorn gang. Raises OwnerNeededError until they are read."""
    subject, wanted = workload.subject, _wanted(workload)
    if wanted is None or subject.is_pod or subject.joins_owner or (old and _wanted(old) == wanted):
        return context
    if reading is None:
        itself = Owner("", subject.kind, subject.name, "")
        raise OwnerNeededError(Lookup(subject.namespace or "", itself, (), is_dry_run=True, wanted=wanted))
    return with_surroundings(context, reading)


def noticing_marks(workload: Workload) -> Workload:
    """For a new pod, on which mutation has noted what its gang could not take into account."""
    if not workload.subject.is_pod:
        return workload
    pod = workload.pod_sets[0]
    for key, outcome, remediation, only_warns in _MARKS:
        if cause := pod.annotation(key):
            text = f"{printable(clip(cause, 300))}, so {outcome}"
            problem = Problem(pod.path_of(keys.GANG), text, remediation, on_key=True, doubtful=only_warns)
            workload = workload.noticing("underivable-gang", YUNIKORN.name, [problem])
    return workload


def _wanted(workload: Workload) -> ClaimsToRead | None:
    marks = (keys.GANG, keys.TASK_GROUP_NAME)
    return wanted_by([each for each in workload.pod_sets if any(key in each.annotations for key in marks)])
