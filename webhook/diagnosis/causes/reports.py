"""What the monitor's Events add to a diagnosis: a loss that has left no other trace, or a cause out of sight."""

from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.status import Diagnosis
from webhook.diagnosis.causes.table import UNKNOWN, of_rule
from webhook.diagnosis.snapshot.objects import Ref, Report, Snapshot

RENEWAL_SECONDS = 5 * 60
CURRENT_SECONDS = 12 * 60  # a report that has missed two renewals is no longer what the monitor sees


def gang_name(subject: Ref, application: str | None, pod_group: str | None) -> str:
    """Tells the gangs of a namespace apart. A PodGroup's name shows in its pods, even to one who cannot read it."""
    return f"PodGroup/{pod_group}" if pod_group else f"{subject.kind}/{subject.name}/{application or ''}"


def _reports(namespace: str, gang: str, snapshot: Snapshot) -> list[Report]:
    """Oldest first, and without those about an earlier object of the same name."""
    found = []
    for report in snapshot.reports.get((namespace, gang), ()):
        known = snapshot.objects.get(report.about) or snapshot.pods.get(report.about)
        if known is None or known.uid in ("", report.uid):
            found.append(report)
    return sorted(found, key=lambda report: report.time)


def _cause_in(report: Report, snapshot: Snapshot) -> Cause:
    age = max(snapshot.now - report.time, 0)
    return Cause(of_rule(report.cause), report.fact, report.remediation, says_to_resubmit=True, reported_ago=age)


def remembered_loss(subject: Ref, application: str, start: float, snapshot: Snapshot) -> Cause | None:
    """`start` is when its oldest pod was created. If that came after all that the monitor saw, this is another run."""
    reports = _reports(subject.namespace, gang_name(subject, application, None), snapshot)
    lasting = [report for report in reports if report.is_lasting and start <= report.changed]
    return _cause_in(lasting[-1], snapshot) if lasting else None


def with_reported_cause(diagnosis: Diagnosis, snapshot: Snapshot) -> Diagnosis:
    """For a gang of which a part could not be read. What the objects show for sure is newer, and so it stays."""
    status, subject = diagnosis.status, diagnosis.subject
    if status.cause is None or not (status.cause.type is UNKNOWN or status.cause.is_doubtful):
        return diagnosis
    reports = _reports(subject.namespace, diagnosis.gang, snapshot)
    last = reports[-1] if reports else None
    if last is None or last.state != status.state or last.cause == UNKNOWN.name:
        return diagnosis
    if last.changed < diagnosis.changed or snapshot.now - last.time > CURRENT_SECONDS:
        return diagnosis
    return diagnosis._replace(status=status._replace(cause=_cause_in(last, snapshot)))
