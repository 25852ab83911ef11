"""Has the claims of a workload read while it is under review."""

from webhook.admission.automatic import Lookup, OwnerNeededError, OwnerReading, with_surroundings
from webhook.core.model.context import Context
from webhook.core.model.mounts import Wanted, wanted_by
from webhook.core.model.owner_tracing import Owner
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys


def with_claims(workload: Workload, old: Workload | None, context: Context, reading: OwnerReading | None) -> Context:
    """For a workload that brings claims to a YuniKorn gang. Raises OwnerNeededError until they are read."""
    subject, wanted = workload.subject, _wanted(workload)
    if wanted is None or subject.is_pod or subject.joins_owner or (old and _wanted(old) == wanted):
        return context
    if reading is None:
        itself = Owner("", subject.kind, subject.name, "")
        raise OwnerNeededError(Lookup(subject.namespace or "", itself, (), is_dry_run=True, wanted=wanted))
    return with_surroundings(context, reading)


def _wanted(workload: Workload) -> Wanted | None:
    marks = (keys.GANG, keys.TASK_GROUP_NAME)
    return wanted_by([each for each in workload.pod_sets if any(key in each.annotations for key in marks)])
