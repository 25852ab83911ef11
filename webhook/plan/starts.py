"""Would each gang in the files start now?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import inf
from typing import Final

from webhook.core.base.text import listing
from webhook.core.model.workload import Workload
from webhook.core.policy import Policy
from webhook.core.schedulers.yunikorn.access import User
from webhook.diagnosis.causes.cause import Cause
from webhook.diagnosis.causes.status import Diagnosis
from webhook.diagnosis.causes.table import UNKNOWN, of_rule
from webhook.diagnosis.podgroup.state import minimum_of
from webhook.diagnosis.snapshot.index import Index
from webhook.diagnosis.snapshot.objects import Ref, Snapshot
from webhook.plan import manifest_faults, open_questions
from webhook.plan.already_live import AlreadyLive
from webhook.plan.answers import Forecast
from webhook.plan.attempt import Outcome
from webhook.plan.lost_gangs import without_a_gang
from webhook.plan.new_pods import MOST_PODS, PodMaker, count_of
from webhook.plan.planned_gangs import PlannedGang, Submitted, read_planned_gangs
from webhook.plan.proposal import Proposal, file_of, ref_of
from webhook.plan.rivalry import with_rivals
from webhook.plan.turns import Turns


def forecast(
    proposal: Proposal, snapshot: Snapshot, policy: Policy, submitter: User | None, has_new_settings: bool
) -> list[Forecast]:
    """In the order in which the gangs are taken: by priority, and then as they stand in the files."""
    index = Index(snapshot)
    submitted = read_planned_gangs(proposal, index, policy, submitter)
    lost = [(workload, without_a_gang(workload, findings, snapshot)) for workload, findings in submitted.others]
    forecasts = []
    if submitted.gangs:
        plain = [workload for workload, answer in lost if answer is None]
        starts = _Starts(proposal, index, submitted, plain, has_new_settings)
        answers = [(each.owner, answer) for each in submitted.gangs for answer in starts.answers(each)]
        forecasts = list(_merged(with_rivals(answers)))
    return [*forecasts, *(answer for _, answer in lost if answer)]


class _Starts:
    def __init__(
        self, proposal: Proposal, index: Index, submitted: Submitted, plain: Sequence[Workload], has_new_settings: bool
    ) -> None:
        snapshot, live = index.snapshot, AlreadyLive(index, submitted)
        self._snapshot: Final = snapshot
        self._live: Final = live
        self._has_new_settings: Final = has_new_settings
        self._gangs_by_workload: Final = Counter(each.subjects[0] for each in submitted.gangs)
        self._planned: Final[set[Ref]] = {each.ref for each in submitted.gangs}
        maker = PodMaker(snapshot, {(ref.namespace, ref.name) for ref in proposal.claims})
        created = [each for each in plain if not (each.is_idle or each.subject.provenance.host)]
        new = [live.still_to_come(each) for each in created if not live.is_unchanged(ref_of(each.subject))]
        self._daemons: Final = list(open_questions.of_daemon_sets(new))
        anew = [each for each in submitted.gangs if not self._as_it_is(each)]
        replaced = {ref for each in anew for ref in (*each.refs, *(pod.ref for pod in live.pods_of(each)))}
        # What waits already is first in line for the room that new settings make.
        retried_before = max(map(live.waiting_since, anew), default=-inf) if has_new_settings else -inf
        self._turns: Final = Turns(snapshot, maker, new, replaced, retried_before)

    def _as_it_is(self, planned: PlannedGang) -> Diagnosis | None:
        """New settings may let a gang start that waits now, so that one gets a turn."""
        found = self._live.diagnosis(planned)
        return None if found and found.status.state == "waiting" and self._has_new_settings else found

    def answers(self, planned: PlannedGang) -> Iterator[Forecast]:
        about, fatal = self._about(planned), manifest_faults.fatal(planned.findings)
        if diagnosis := self._as_it_is(planned):
            yield _from_diagnosis(about, diagnosis, self._has_new_settings)
        elif fatal:
            yield about._replace(verdict="never", cause=manifest_faults.cause_from(fatal))
        elif outcome := self._without_a_turn(planned):
            yield about._replace(verdict=outcome.verdict, cause=outcome.cause, left_open=outcome.left_open)
        elif joined := self._live.joins(planned):
            first, rerun = joined
            if rerun:
                yield about._replace(verdict="never", cause=rerun)
            elif first not in self._planned:  # otherwise it is a part of that gang, which has had its answer
                yield about._replace(left_open=[f"whether the application of {first.label} has placeholders for it"])
        else:
            yield from self._from_its_turn(planned, about)

    def _about(self, planned: PlannedGang) -> Forecast:
        gang, fatal = planned.gang, manifest_faults.fatal(planned.findings)
        harmless = [each for each in planned.findings if each is not fatal and manifest_faults.is_harmless(each)]
        notes = list(dict.fromkeys(each.message for each in (*harmless, *planned.foreseen)))
        if gang.pod_group and gang.pod_group.condition:
            notes.append(f"it is a gang only if {gang.pod_group.condition}")
        if planned.is_later_stage:
            notes.append("it comes once an earlier stage has ended, and is judged by the room that there is now")
        if self._live.has_finished(planned):
            notes.append("one of this name has finished in the cluster, and must be deleted first")
        is_one_of_several = self._gangs_by_workload[planned.subjects[0]] > 1
        return Forecast(
            planned.ref,
            file_of(planned.subjects[0]),
            gang.gang_api.scheduler,
            "open",
            part=listing(each.name for each in gang.members) if is_one_of_several else "",
            queue=gang.queue,
            members=sum(map(count_of, planned.members)) * planned.copies,
            minimum=minimum_of(gang) * planned.copies,
            notes=notes,
        )

    def _without_a_turn(self, planned: PlannedGang) -> Outcome | None:
        gang = planned.gang
        if open_questions.is_unrendered(planned) or (gang.ask is None and gang.gang_api.has_placeholders):
            return Outcome("open", left_open=[open_questions.UNREADABLE])
        if (
            max(minimum_of(gang), sum(map(count_of, planned.members)) * (planned.copies > 1)) * planned.copies
            > MOST_PODS
        ):
            fact = f"it needs more than the {MOST_PODS:,} pods that Kubernetes supports in a cluster"
            return Outcome("never", Cause(of_rule("member-count"), fact, "Lower the minimum"))
        if cause := manifest_faults.refusal_of(planned.members, self._snapshot):
            return Outcome("never", cause)
        rejections = manifest_faults.rejections(gang)
        if rejections and len(rejections) == len(gang.assignments or ()):
            cause = manifest_faults.cause_from_rejection(rejections[0])
            return Outcome("wait" if rejections[0].is_temporary else "never", cause)
        return None

    def _from_its_turn(self, planned: PlannedGang, about: Forecast) -> Iterator[Forecast]:
        old = self._live.pods_of(planned)
        unseen = open_questions.unseen_for(planned, self._snapshot)
        doubts = [*unseen, *open_questions.unchecked(planned, self._snapshot, old), *self._daemons]
        about = about._replace(members=about.members // planned.copies, minimum=about.minimum // planned.copies)
        for outcome in self._turns.take(planned, old, list(filter(self._live.is_live, planned.refs))):
            left_open = [*outcome.left_open, *{"never": [], "wait": unseen}.get(outcome.verdict, doubts)]
            verdict = "open" if outcome.verdict == "start" and left_open else outcome.verdict
            answer = about._replace(verdict=verdict, cause=outcome.cause, room=outcome.room, left_open=left_open)
            yield answer._replace(starting=outcome.starting * (verdict == "start"))


def _from_diagnosis(about: Forecast, diagnosis: Diagnosis, has_new_settings: bool) -> Forecast:
    status, about = diagnosis.status, about._replace(queue=diagnosis.queue or about.queue, notes=[])
    if status.cause is None:
        return about._replace(verdict="running")
    answer = "is judged by the new settings" if has_new_settings else f"gangcheck why calls it {status.state}"
    about = about._replace(notes=[f"it is live already, and {answer}"])
    if status.cause.type is UNKNOWN:
        return about._replace(left_open=[status.cause.text, *diagnosis.left_open])
    about = about._replace(cause=status.cause, left_open=diagnosis.left_open)
    return about._replace(verdict="wait" if status.state == "waiting" else "never")


def _merged(forecasts: Sequence[Forecast]) -> Iterator[Forecast]:
    """One for each run of a workload's like gangs that fare alike."""
    for _, of_workload in groupby(forecasts, key=lambda each: (each.subject, each.file, each.part)):
        copies, done = list(of_workload), 0
        for _, run in groupby(copies, key=lambda each: each.verdict):
            alike = list(run)
            span = f"gangs {done + 1} to {done + len(alike)}" if alike[1:] else f"gang {done + 1}"
            done += len(alike)
            yield alike[0]._replace(
                part=listing(filter(None, (alike[0].part, f"{span} of {len(copies)}" * (len(copies) > 1)))),
                members=sum(each.members for each in alike),
                minimum=sum(each.minimum for each in alike),
                starting=sum(each.starting for each in alike),
            )
