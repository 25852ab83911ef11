"""The gangs that applying the files would hand to a scheduler."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from webhook.core import engine
from webhook.core.base.shapes import dig, grouped, integer, string
from webhook.core.base.subject import Subject
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.access import User
from webhook.core.schedulers.yunikorn.reruns import reruns_of
from webhook.diagnosis.podgroup.membership import PodGroups, is_pod_group, pod_group_kinds
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Ref
from webhook.plan.new_pods import count_of
from webhook.plan.proposal import Proposal, file_of, ref_of


class PlannedGang(NamedTuple):
    gang: Gang
    subjects: Sequence[Subject]  # the one that it goes by, and then its other objects
    findings: Sequence[Finding]
    foreseen: Sequence[Finding]  # what may go wrong after its start, or only under some settings
    copies: int  # its workload makes so many such gangs

    @property
    def ref(self) -> Ref:
        return ref_of(self.subjects[0])

    @property
    def refs(self) -> list[Ref]:
        """Of those objects that may be live already."""
        named = [each for each in self.subjects if not each.provenance.host and dig(each.written, "metadata", "name")]
        return list(map(ref_of, named))

    @property
    def owner(self) -> Ref:
        """What its pods are counted under. Those of a CronJob belong to a Job."""
        ref = self.ref
        if not (ref.registered and ref.registered.run.repeats):
            return ref
        kind = ref.kind.removeprefix("Cron").removeprefix("Scheduled")
        return ref._replace(kind=kind, name=f"{ref.name} (its next run)")

    @property
    def is_later_stage(self) -> bool:
        return bool(self.members) and all(each.start.after_finished for each in self.members)

    @property
    def members(self) -> list[PodSet]:
        return [each for each in self.gang.members if not each.is_outsider and count_of(each)]


class Submitted(NamedTuple):
    gangs: Sequence[PlannedGang]  # in the order in which they are taken
    others: Sequence[tuple[Workload, Sequence[Finding]]]  # the workloads in the files that are in no gang
    written: Sequence[Workload]  # all in the files, as they stand there


def user_info(user: User) -> str:
    return json.dumps({"user": user.name, "groups": user.groups})


def submitted_by(workload: Workload, info: str) -> Workload:
    """With the annotation that YuniKorn's admission controller would give its pods."""
    pod_sets = [
        each if each.annotation(keys.USER_INFO) else each.annotated({keys.USER_INFO: info}, {})
        for each in workload.pod_sets
    ]
    return workload._replace(pod_sets=pod_sets) if info else workload


def read_planned_gangs(proposal: Proposal, index: Index, policy: Policy, submitter: User | None) -> Submitted:
    context = index.snapshot.context
    workloads = written = _distinct(proposal.checker.workloads(context))
    if submitter:
        # An operator creates its pods under its own name.
        workloads = [each if _has_operator(each) else submitted_by(each, user_info(submitter)) for each in workloads]
    workloads = [*workloads, *index.workloads(_live_partners(workloads, index))]
    # A rule that is silenced still tells what the scheduler would do.
    raised = Policy({rule: level for rule, level in policy.severities.items() if level == "error"})
    report = engine.check(workloads, context, raised, one_per_application=True, foresees=False)
    findings = grouped((each.subject, each) for each in report.findings)
    at_start = {(each.subject, each.message) for each in report.findings}
    every = engine.check(workloads, context, raised, one_per_application=True).findings
    foreseen = grouped((each.subject, each) for each in every if (each.subject, each.message) not in at_start)
    whole = {each.subject: each for each in report.workloads}
    gangs, covered = [], set[Subject]()
    for gang in (run for each in report.gangs for run in _runs(each, whole)):
        subjects = list(dict.fromkeys([*(each.subject for each in gang.members), gang.subject]))
        covered.update(subjects)
        if any(map(file_of, subjects)) and _is_submitted(gang):
            subjects.sort(key=lambda each: not file_of(each))
            own, later = ([one for each in subjects for one in found.get(each, ())] for found in (findings, foreseen))
            gangs.append(PlannedGang(gang, subjects, own, later, _copies(gang, whole[gang.subject])))
    others = [each for each in report.workloads if each.subject not in covered and not each.is_training_runtime]
    # A later stage takes no room now, and must not find that of its own earlier stages taken.
    gangs.sort(
        key=lambda each: (not each.is_later_stage, -max((_priority(pods, index) for pods in each.members), default=0))
    )
    in_files = [(each, findings.get(each.subject, ())) for each in others if file_of(each.subject)]
    return Submitted([each for each in gangs if each.copies > 0], in_files, written)


def _distinct(workloads: Iterable[Workload]) -> list[Workload]:
    """An object that stands in two files is applied twice, and exists once."""
    named: dict[object, Workload] = {}
    for workload in workloads:
        subject = workload.subject
        is_named = not subject.provenance.host and dig(subject.written, "metadata", "name")
        named.setdefault(ref_of(subject) if is_named else subject, workload)
    return list(named.values())


def _runs(gang: Gang, workloads: Mapping[Subject, Workload]) -> Iterator[Gang]:
    """The engine makes one gang of a file's workloads with one application id, though some may be second runs."""
    reruns = reruns_of(gang) if gang.gang_api.has_placeholders else ()
    later = {each.later.subject: None for each in reruns if each.later.subject is not gang.subject}
    yield gang._replace(members=[each for each in gang.members if each.subject not in later])
    for subject in later:
        if members := [each for each in gang.members if each.subject is subject]:
            yield gang._replace(workload=workloads[subject], members=members)


def _has_operator(workload: Workload) -> bool:
    kind = ref_of(workload.subject).registered
    return kind is None or kind.is_custom or workload.subject.provenance.host is not None


def _is_submitted(gang: Gang) -> bool:
    is_scaled_down = bool(gang.members) and all(each.replicas == 0 for each in gang.members)
    return not (is_scaled_down or gang.workload.is_training_runtime or gang.preceded_by)


def _priority(pod_set: PodSet, index: Index) -> int:
    return index.snapshot.context.priorities.get(string(pod_set.spec.get("priorityClassName"))) or 0


def pod_groups_named_by(workload: Workload) -> Iterator[list[Ref]]:
    """For each name, the objects that may have it: one scheduler may read PodGroups of several API groups."""
    namespace = workload.subject.namespace_key
    for scheduler in SCHEDULERS.values():
        for name in dict.fromkeys(name for each in workload.pod_sets for name in scheduler.joined(each)):
            yield [Ref(*kind, namespace, name) for kind in pod_group_kinds(scheduler)]


def _live_partners(workloads: Sequence[Workload], index: Index) -> list[Ref]:
    """The live PodGroups that the files' pods join, and the live workloads that join any of the PodGroups."""
    objects, written = index.snapshot.objects, {ref_of(each.subject) for each in workloads}
    groups = {ref for workload in workloads for candidates in pod_groups_named_by(workload) for ref in candidates}
    groups |= set(filter(is_pod_group, written))
    names = {(ref.namespace, ref.name) for ref in groups}
    memberships = PodGroups(index).memberships(None, ()) if groups else []
    joining = [
        ref
        for each in memberships
        for ref in each.declarers
        if (ref.namespace, each.name) in names and ref in objects and not objects[ref].has_finished
    ]
    return [ref for ref in (*sorted(groups), *joining) if ref not in written]


def _copies(gang: Gang, whole: Workload) -> int:
    """Each Job of a JobSet, and each group of a LeaderWorkerSet, may be a gang by itself."""
    subject, pods = gang.subject, sum(map(count_of, gang.members))
    copies = 1
    if whole.parts and gang.pod_group:
        copies = sum(count_of(each) for each in whole.pod_sets if each.path == gang.members[0].path) // max(pods, 1)
    elif subject.kind == "LeaderWorkerSet" and pods == integer(
        dig(subject.written, "spec", "leaderWorkerTemplate", "size"), 1
    ):
        copies = integer(dig(subject.written, "spec", "replicas"), 1) or 0
    return copies
