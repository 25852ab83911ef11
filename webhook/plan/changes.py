"""What do the settings in the files break?"""

from collections.abc import Iterator
from itertools import zip_longest

from webhook.core import engine
from webhook.core.base.text import plain
from webhook.core.kinds.registry import KINDS
from webhook.core.policy import DEFAULT_POLICY
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.table import of_rule
from webhook.diagnosis.snapshot import objects
from webhook.diagnosis.snapshot.kinds import DESCRIBING
from webhook.diagnosis.snapshot.objects import Ref, Snapshot, resource_name
from webhook.plan.answers import EFFECTS, Breakage, RefusedSetting, SettingsChange
from webhook.plan.open_questions import VOLCANO_QUEUES, not_seen
from webhook.plan.proposal import Proposal, file_of
from webhook.plan.standings import Harm, Standing, Standings

_UNREAD = "whether it breaks workloads that could not be read"
_PRESENT = "which of these faults the cluster has already"


def judge_change(change: SettingsChange, before: Snapshot, after: Snapshot, proposal: Proposal) -> SettingsChange:
    change = _with_findings(change, after, proposal)
    if not change.changed:
        return change
    old, new = Standings(before, {}), Standings(after, {ref: each.obj for ref, each in proposal.workloads.items()})
    breakages, checked = list[Breakage](), 0
    for namespace in old.namespaces if proposal.reaches_every_namespace else proposal.namespaces:
        present = old.within(namespace)
        for ref, standings in new.within(namespace).items():
            checked += 1
            pairs = zip_longest(present.get(ref, ()), standings, fillvalue=Standing())
            worse = [
                Breakage(ref, old.state(ref), harm.effect, harm.cause, was.queue, would.queue)
                for was, would in pairs
                if (harm := _worsening(was, would))
            ]
            breakages += sorted(worse, key=_worst_first)[:1]
    breakages.sort(key=_worst_first)
    return change._replace(checked=checked, breakages=breakages, left_open=list(_left_open(before, after, proposal)))


def _worst_first(breakage: Breakage) -> tuple[int, str, Ref]:
    return EFFECTS.index(breakage.effect), breakage.subject.namespace, breakage.subject


def _with_findings(change: SettingsChange, after: Snapshot, proposal: Proposal) -> SettingsChange:
    """What lint says of the settings themselves, such as a typo that lifts a limit."""
    workloads = proposal.checker.workloads(after.context)
    settings = [each for each in workloads if each.is_training_runtime or not (each.pod_sets or each.pod_group)]
    findings = engine.check(settings, after.context, DEFAULT_POLICY).findings
    errors = [RefusedSetting(file_of(each.subject), each.message) for each in findings if each.severity == "error"]
    notes = [f"{file_of(each.subject)}: {each.message}" for each in findings if each.severity != "error"]
    return change._replace(refusals=[*change.refusals, *errors], notes=[*change.notes, *notes])


def _worsening(was: Standing, would: Standing) -> Harm | None:
    if new := [harm for harm in would.harms if not any(each.covers(harm) for each in was.harms)]:
        return new[0]
    if not all(each.still_runs or each.is_partial for each in was.harms):
        return None
    is_meant = not would.is_displaced and (was.is_displaced or was.named_queue != would.named_queue)
    if was.queue and would.queue and was.queue != would.queue and not is_meant:
        fact = f"it would land in {plain(would.queue)}, and not in {plain(was.queue)}"
        return Harm(
            "moved", Cause(of_rule("unknown-queue"), fact, "Check that the move is intended, or keep its queue")
        )
    return None


def _left_open(before: Snapshot, after: Snapshot, proposal: Proposal) -> Iterator[str]:
    kinds = {ref.kind for ref in proposal.settings}
    questions = dict.fromkeys((resource_name(*kind) for kind in KINDS if kind not in DESCRIBING), _UNREAD)
    if proposal.reaches_every_namespace:
        questions[objects.OTHER_WORKLOADS] = "whether it breaks anything in other namespaces"
    # A namespace's annotations may choose or limit its queue.
    is_annotated_anew = any(after.context.namespaces[name] != each for name, each in before.context.namespaces.items())
    if proposal.config_maps or proposal.queue_file or is_annotated_anew:
        questions[objects.QUEUES] = f"{_PRESENT}, and who would land in another queue"
        questions["namespaces"] = "which queues and maximums the namespaces set"
    if not kinds.isdisjoint(("Queue", "ConfigMap")):
        questions[VOLCANO_QUEUES] = _PRESENT
        questions |= dict.fromkeys((objects.NODES, objects.VOLCANO_CONFIG), "what the guarantees leave each queue")
    questions |= {resource_name("", kind): _PRESENT for kind in ("ResourceQuota", "LimitRange") if kind in kinds}
    return not_seen(questions, before.unseen)
