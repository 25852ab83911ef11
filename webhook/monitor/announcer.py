"""Decides which Events are due. It goes by those in the cluster, so a restart or a second monitor repeats none."""

from collections import Counter
from collections.abc import Iterator, Set
from math import inf
from typing import NamedTuple

from webhook.admission.recipient import Recipient
from webhook.cluster import events
from webhook.cluster.reports import COMPONENT, FACT_CHARACTERS, REASONS, REMEDIATION_CHARACTERS, annotations_of
from webhook.core.base.shapes import Json
from webhook.core.base.text import clip, plain
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.reports import RENEWAL_SECONDS
from webhook.diagnosis.causes.status import Diagnosis
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Ref, Report, Snapshot
from webhook.diagnosis.unseen import gaps_in
from webhook.monitor.survey import Survey

_MOST_RECIPIENTS = 10
# Watches lag behind each other, so what is only inferred may be gone a moment later.
_SETTLING_SECONDS = 30
_UNSEEN_LOSS_SECONDS = 24 * 3600


class Write(NamedTuple):
    event: Json
    number: int  # its count, which is 1 for an Event that the cluster does not have


class _Trouble(NamedTuple):
    since: float
    what: tuple[str, str]  # its present state and cause
    same_since: float


_Key = tuple[str, str, str]  # a namespace, a gang, and the uid of the object that gets its Events


class Announcer:
    def __init__(self, grace: float) -> None:
        self._grace = grace
        self._troubles: dict[_Key, _Trouble] = {}
        self._losses: dict[_Key, Report] = {}

    def with_memory(self, snapshot: Snapshot) -> Snapshot:
        """With the losses that this process has seen, whether or not their Events are in the cluster."""
        reports = dict(snapshot.reports)
        for (namespace, gang, _), loss in self._losses.items():
            reports[namespace, gang] = [*reports.get((namespace, gang), ()), loss]
        return snapshot._replace(reports=reports)

    def lose_sight(self) -> None:
        """Nothing shows that a cause held in the meantime."""
        self._troubles = {}

    def due(self, survey: Survey, in_cluster: Snapshot, broken: Set[str]) -> list[Write]:
        """New Events first. Namespaces take turns, so that one team's many gangs do not delay another's one."""
        earlier, self._troubles = self._troubles, {}
        # A gang that is missing from a partial view may well be running still.
        oldest = in_cluster.now - _UNSEEN_LOSS_SECONDS if broken or survey.unsure or survey.failed else inf
        self._losses = {key: loss for key, loss in self._losses.items() if loss.time > oldest}
        sharing = Counter(gang.subject for gang in survey.gangs)
        due: list[tuple[float, Write]] = []
        for gang in survey.gangs:
            cause = gang.status.cause
            if cause is None or (broken and not broken.isdisjoint(gaps_in(gang, in_cluster))):
                continue
            for recipient, report in _reports(gang, cause, survey.index):
                key, what = (recipient.namespace, report.gang, report.uid), (report.state, report.cause)
                trouble = earlier.get(key) or _Trouble(report.time, what, report.time)
                self._troubles[key] = trouble if trouble.what == what else _Trouble(trouble.since, what, report.time)
                is_settled = report.time - self._troubles[key].same_since >= min(self._grace, _SETTLING_SECONDS)
                if report.is_lasting and (is_settled or not cause.is_doubtful):
                    self._losses[key] = report
                written = [each for each in in_cluster.reports.get(key[:2], ()) if each.uid == report.uid]
                same = next((each for each in written if (each.state, each.cause) == what), None)
                if self._is_due(report, self._troubles[key], same, [each for each in written if each is not same]):
                    event = _event(recipient, report, _message(gang, cause, report, sharing[gang.subject] > 1))
                    due.append((same.time, Write(event, same.renewals + 1)) if same else (0, Write(event, 1)))
        return _in_turns([write for _, write in sorted(due, key=lambda each: each[0])])

    def _is_due(self, report: Report, trouble: _Trouble, same: Report | None, others: list[Report]) -> bool:
        now, last_other = report.time, max((each.time for each in others), default=0)
        if same and same.time > last_other:
            # `why` passes over a report that is older than the gang's pods.
            is_behind = same.changed < report.changed and now - same.time >= self._grace
            return is_behind or same.is_lasting != report.is_lasting or now - same.time >= RENEWAL_SECONDS
        # A gang whose cause keeps changing must not go without an Event for that.
        is_overdue = now - max(trouble.since + self._grace, last_other) >= RENEWAL_SECONDS
        return is_overdue or now - trouble.same_since >= self._grace


def _reports(gang: Diagnosis, cause: Cause, index: Index) -> Iterator[tuple[Recipient, Report]]:
    """One for each object that its author wrote: a CronJob and not its Job, a TrainJob and not its JobSet."""
    status = gang.status
    # The details tell of the present, which a loss outlasts.
    fact = clip(cause._replace(details=()).text if status.is_lasting else cause.text, FACT_CHARACTERS)
    said = (gang.gang, status.state, cause.type.name, fact, clip(cause.remediation, REMEDIATION_CHARACTERS))
    topmost = dict.fromkeys(index.with_owners(ref)[-1] for ref in gang.workloads)
    written: list[Ref] = [ref for ref in topmost if not ref.is_pod] or [index.with_owners(gang.subject)[-1]]
    for ref in sorted(written)[:_MOST_RECIPIENTS]:
        api_version, uid = index.identity(ref)
        if uid:
            report = Report(ref, uid, *said, gang.changed, status.is_lasting, index.snapshot.now)
            yield Recipient(ref.namespace, api_version, ref.kind, ref.name, uid), report


def _message(gang: Diagnosis, cause: Cause, report: Report, has_siblings: bool) -> str:
    """It says which gang is meant, where the object has several or starts runs of its own."""
    brief = cause._replace(fact=clip(cause.text, FACT_CHARACTERS), outcome="", details=())
    text = gang._replace(status=gang.status._replace(cause=brief._replace(remediation=report.remediation))).message
    which = ""
    if has_siblings and (gang.pod_group or gang.application):
        which = f"PodGroup {plain(gang.pod_group)}" if gang.pod_group else f"application {plain(gang.application)}"
    elif report.about.registered and report.about.registered.run.repeats and gang.subject != report.about:
        which = f"{plain(gang.subject.kind)} {plain(gang.subject.name)}"
    return f"{report.cause}{f' ({which})' * bool(which)}: {text}"


def _event(recipient: Recipient, report: Report, message: str) -> Json:
    name = events.event_name(report.cause, report.uid, report.gang, report.state)
    metadata = {"name": name, "annotations": annotations_of(report)}
    return events.warning(recipient, metadata, REASONS[report.state], message, COMPONENT, report.time)


def _in_turns(writes: list[Write]) -> list[Write]:
    taken = Counter[str]()

    def turn(write: Write) -> int:
        namespace = write.event["involvedObject"]["namespace"]
        taken[namespace] += 1
        return taken[namespace]

    return sorted(writes, key=turn)
