"""Why the pods of a PodGroup do not meet its minimum."""

from collections import Counter
from typing import Final

from webhook.core.base.shapes import dig, mappings, string, total
from webhook.core.base.text import closest, plural, quote
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload
from webhook.diagnosis import common
from webhook.diagnosis.facts import Pod, name_of_all
from webhook.diagnosis.index import VOIDING, Index, last_words, one_line
from webhook.diagnosis.podgroups import Party, pod_group_kinds
from webhook.diagnosis.survey import Survey
from webhook.diagnosis.tally import Need, need
from webhook.diagnosis.verdict import UNKNOWN, Cause, Diagnosis, Progress, Verdict, blame

_NOT_ADMITTED = "Pending"  # a phase: no pod is bound, and an operator may create none, until the queue admits it
_UNREACHABLE = "unreachable-minimum"
_INEFFECTIVE = "ineffective-minimum"


class Minimum:
    def __init__(self, party: Party, survey: Survey) -> None:
        index = survey.index
        self._party: Final = party
        self._survey: Final = survey
        self._snapshot: Final = index.snapshot
        self._pending: Final = [pod for pod in party.pods if pod.is_pending]
        self._bound: Final = [pod for pod in party.pods if pod.node and pod.phase != "Failed"]
        self._pod_group: Final = index.read(party.pod_group) if party.pod_group else {}
        self._sources: Final = [*filter(None, [party.pod_group]), *party.declarers]
        self._tops: Final = list(dict.fromkeys(map(index.top, self._sources)))
        self._workloads: Final = _workloads_of(party, index)
        self._review: Final = index.review(self._workloads)
        self._sees_owners: Final = all(index.has_body(top) or top in index.snapshot.pods for top in self._tops)
        gangs = [gang for gang in self._review.gangs if gang.form.scheduler == party.scheduler.name]
        # The PodGroup says what the scheduler goes by, and the workload what pods there will be.
        self._gang: Final = next((gang for gang in gangs if party.pod_group in (None, gang.subject.origin)), None)
        self._planned: Final = next((gang for gang in gangs if gang.workload.pod_sets), None)
        self._needed: Final = _minimum_of(self._gang)

    def diagnose(self) -> Diagnosis | None:
        """None where it has run to its end, or is no gang."""
        party = self._party
        if self._has_ended or (party.pod_group and self._gang is None):
            return None
        verdict = self._verdict()
        return Diagnosis(
            self._tops[0],
            party.scheduler.name,
            verdict,
            self._progress(),
            self._gang.queue if self._gang else None,
            pod_group=party.name or None,
            waited=self._snapshot.now - self._start if verdict.state == "waiting" else None,
            last_words=self._last_words() if verdict.cause else "",
            findings=common.besides(self._review, verdict),
        )

    @property
    def _has_ended(self) -> bool:
        if any(pod.is_live for pod in self._party.pods):
            return False
        objects = self._snapshot.objects
        finished = {ref for ref in self._sources if ref not in objects or objects[ref].has_finished}
        is_over = self._party.pod_group in finished or (bool(finished) and finished >= set(self._party.declarers))
        return is_over or bool(self._bound)

    @property
    def _start(self) -> float:
        if self._bound and self._pending:
            return self._pending[0].created
        stored = self._snapshot.objects.get(self._sources[0])
        return min([pod.created for pod in self._party.pods] + [stored.created if stored else self._snapshot.now])

    def _verdict(self) -> Verdict:
        live = [pod for pod in self._party.pods if pod.is_live]
        if strayed := common.strayed(live, self._party.scheduler, self._review, self._survey.index):
            # The others still wait for these.
            is_split = any(pod.template.scheduler_name == self._party.scheduler.scheduler_name for pod in self._pending)
            return strayed._replace(state="waiting") if is_split else strayed
        if self._party.pod_group is None and (verdict := self._without_pod_group()):
            return verdict
        if self._needed <= 1 and (self._bound or self._pending) and (cause := self._no_guard()):
            return Verdict("lost", cause)
        if self._pending and not any(pod.holds_room for pod in self._bound):
            # Pods that have succeeded count towards the minimum, but nothing runs.
            return Verdict("waiting", self._cause())
        if self._bound and (len(self._bound) >= self._needed or not self._pending):
            if cause := self._never_complete():
                return Verdict("failed", cause)
            if cause := self._unguarded_role():
                return Verdict("lost", cause)
            below = len(self._bound) < self._needed
            return Verdict("running", None, ["it has fewer pods than its minimum, and none is pending"] * below)
        # Pods that came after others had started are replacements: those others run on without them.
        started = min((pod.decided or pod.created for pod in self._bound), default=None)
        is_broken = started is not None and any(pod.created > started for pod in self._pending)
        return Verdict("lost" if is_broken else "waiting", self._cause())

    def _no_guard(self) -> Cause | None:
        """Its author meant a gang, but the minimum that came of it guards nothing."""
        misread = [rule for rule in VOIDING if rule != _UNREACHABLE] if self._bound else []
        unknown = (each for each in self._review.findings if each.rule == "unknown-key")
        misspelt = next((each for each in unknown if "group" in str(each.problem.path[-1:]).lower()), None)
        finding = self._review.undeclaring(*misread) or misspelt or self._review.first(_INEFFECTIVE)
        return blame(finding) if finding else None

    def _never_complete(self) -> Cause | None:
        """Its minimum is bound, but its controller gives up on a job of which a quota refuses any pod."""
        gang = self._planned
        if gang is None or not gang.form.creates_all_pods:
            return None
        absent = sum(each.replicas or 0 for each in gang.members if not each.start.waits) - len(self._party.pods)
        if absent <= 0 or dig(gang.subject.written, "status", "state", "phase") not in (None, "Pending"):
            return None
        finding = self._review.first("exceeds-quota")
        cause = blame(finding) if finding else self._refused(absent)
        outcome = f"{gang.form.title} terminates the job within minutes, for want of {plural(absent, 'pod')}"
        return cause._replace(text=f"{cause.text}; {outcome}") if cause else None

    def _unguarded_role(self) -> Cause | None:
        """It has started, though a role is below the minimum that its author gave it."""
        finding = self._review.first(_INEFFECTIVE) if self._pending else None
        is_short = finding and any(each.is_role and each.bound < each.needed for each in self._progress())
        return blame(finding) if finding and is_short else None

    def _outdated_minimum(self) -> Cause | None:
        """Volcano does not update a PodGroup that is stuck when its workload's minimum is lowered."""
        meant, pod_group = _minimum_of(self._planned), self._party.pod_group
        replicas = total([each.replicas for workload in self._workloads for each in workload.pod_sets])
        is_generated = pod_group and self._snapshot.objects[pod_group].owner
        if not is_generated or replicas is None or not 0 < meant <= replicas < self._needed:
            return None
        text = (
            f"its PodGroup still needs {plural(self._needed, 'pod')}, "
            f"though the workload now runs {replicas} and has a minimum of {meant}"
        )
        return Cause(_UNREACHABLE, text, f"Set the PodGroup's minMember to {meant}, or create the workload anew")

    def _without_pod_group(self) -> Verdict | None:
        """None where it may well exist, unseen."""
        party, snapshot = self._party, self._snapshot
        if not self._bound and (finding := self._review.first("queue-rejects-gang", *VOIDING)):
            return Verdict("waiting", blame(finding))
        kinds = pod_group_kinds(party.scheduler)
        # A file may simply leave PodGroups out, but the pods of a missing one hear nothing from the scheduler.
        is_silent = not any(pod.node or pod.decided for pod in party.pods)
        is_sure = is_silent or not snapshot.listed.isdisjoint(kinds)
        if not self._pending or not is_sure or any(name_of_all(*kind) in snapshot.unseen for kind in kinds):
            return None
        if not party.name:
            landing = self._gang.landing if self._gang else None
            name = "missing-pod-group" if landing and landing.is_described else UNKNOWN
            mend = "Check that its queue exists and is open, and read the log of the controller"
            return Verdict("waiting", Cause(name, f"{party.scheduler.title} has made no PodGroup for it", mend))
        guess = closest(party.name, self._survey.pod_groups.unjoined_in(self._tops[0].namespace), 0.6)
        text = f"its pods name the PodGroup {quote(party.name)}, which does not exist in their namespace"
        mend = f"Create it, or name {quote(guess) if guess else 'one that exists'}"
        return Verdict("lost" if self._bound else "waiting", Cause("missing-pod-group", text, mend))

    @property
    def _is_held_by_queue(self) -> bool:
        has_queues = self._gang is not None and self._gang.form.has_queues
        return has_queues and dig(self._pod_group, "status", "phase") == _NOT_ADMITTED

    def _cause(self) -> Cause:
        present = len(self._bound) + len(self._pending)
        lacks_pods, is_held = present < self._needed, self._is_held_by_queue
        rules = ["queue-rejects-gang", *(rule for rule in VOIDING if rule != _UNREACHABLE)]
        if self._sees_owners:
            rules += [_UNREACHABLE, *["rollout-deadlock"] * (lacks_pods and self._is_rolling)]
            rules += ["member-count", "exceeds-quota"] * lacks_pods
        findings = [finding for rule in rules if (finding := self._review.first(rule))]
        # A rejection that rests on the scheduler's plugins explains nothing while there is another cause.
        doubtful = [each for each in findings if each.rule == "queue-rejects-gang" and each.problem.doubtful]
        if sure := [each for each in findings if each not in doubtful]:
            return blame(sure[0])
        if lacks_pods and (cause := self._outdated_minimum() or self._refused(self._needed - present)):
            return cause
        if (is_held or not lacks_pods) and (shortage := self._shortage()):
            return shortage
        if doubtful:
            return blame(doubtful[0])
        if self._party.pod_group and not present and not self._party.declarers:
            mend = "Check how its pods name it, create them, or delete it"
            return Cause(UNKNOWN, f"it needs {plural(self._needed, 'pod')}, but no pod or workload has joined it", mend)
        if lacks_pods and not is_held:
            text = f"it needs {plural(self._needed, 'pod')}, but has {f'only {present}' if present else 'none'}"
            return Cause(UNKNOWN, text, "Find out why the others are not created, or lower the minimum")
        what = "its queue has not admitted it" if is_held else "its pods are not bound"
        return common.gated(self._pending) or common.unexplained(what)

    @property
    def _is_rolling(self) -> bool:
        index, own = self._survey.index, {pod.owner for pod in self._party.pods}
        family = [ref for top in self._tops for ref in index.family(top) if ref.kind == "ReplicaSet"]
        return any(ref not in own and not index.snapshot.objects[ref].has_finished for ref in family)

    def _refused(self, absent: int) -> Cause | None:
        reported = common.refused_by_quota(self._survey.index.refusal(self._tops))
        needs = self._planned_needs(absent)
        return reported or common.over_quota(self._survey.index, self._tops[0], needs, "its pods cannot be created")

    def _shortage(self) -> Cause | None:
        """What waiting cannot cure comes first, and then the queue, which admits a gang before nodes are tried."""
        gang, own, missing = self._gang, set(self._tops), max(self._needed - len(self._bound), 1)
        if len(self._pending) >= missing:
            # Where there are more pods than the minimum, any of them may meet it.
            cheapest = sorted(self._pending, key=lambda pod: sorted(pod.template.request.items()))
            needs = common.needs_of(cheapest[:missing], self._snapshot.context)
        else:
            needs = self._planned_needs(missing)
        # A queue admits a gang by its minResources, which may be more than its first pods ask for.
        asked = [need(1, gang.ask, None)] if gang and gang.ask and self._is_held_by_queue else needs
        ledger = self._survey.pod_groups.ledgers[self._is_held_by_queue]
        found = [self._survey.fleet.shortage(needs, needs, own)]
        for limit in gang.landing.limits if gang and gang.landing else ():
            reported = self._snapshot.allocated.get(limit.name.removeprefix("queue "), {})
            found.insert(len(found) if limit.doubt else 0, ledger.shortage(limit, asked, asked, own, reported))
        first = min(filter(None, found), key=lambda each: each.admits >= 0, default=None)
        return first.cause if first else self._over_all_nodes()

    def _over_all_nodes(self) -> Cause | None:
        index = self._survey.index
        context = self._snapshot.context._replace(nodes=self._survey.fleet.nodes)
        finding = index.review(index.workloads(filter(None, [self._party.pod_group])), context=context).first(
            "no-node-fits"
        )
        return blame(finding) if finding and self._is_held_by_queue else None

    def _planned_needs(self, wanted: int) -> list[Need]:
        """From the templates, for pods that may not exist yet."""
        if self._planned and self._planned.form.knows_replicas:
            roles = [(group.members or 0, group.size, group.placement) for group in self._planned.declaration.groups]
        else:
            pod_sets = [each for workload in self._workloads for each in workload.pod_sets if not each.is_outsider]
            roles = [(each.replicas or 0, each.request or {}, each.spec) for each in pod_sets]
        needs = []
        for pods, request, placement in sorted(roles, key=lambda role: sorted(role[1].items())):
            if (taken := min(pods, wanted)) > 0:
                needs.append(need(taken, request, placement))
                wanted -= taken
        return needs

    def _progress(self) -> list[Progress]:
        present = [*self._bound, *self._pending]
        rows = [_row("pods", len(self._bound), len(present), self._needed)] if self._needed else []
        roles = self._gang.pod_group.roles if self._gang and self._gang.pod_group else {}
        if len(roles) > 1:
            role_of = {template: self._role(pod) for template, pod in {pod.template: pod for pod in present}.items()}
            bound, existing = (Counter(role_of[pod.template] for pod in pods) for pods in (self._bound, present))
            rows += [
                _row(role, bound[role], existing[role], count.value)._replace(is_role=True)
                for role, count in roles.items()
                if count.value and count.value > 0
            ]
        return rows

    def _role(self, pod: Pod) -> str:
        pod_set = pod.template.workload(pod.ref, self._snapshot.context).pod_sets[0]
        key = self._gang.form.role_key if self._gang else ""
        return string(pod_set.annotations.get(key) or pod_set.labels.get(key))

    def _last_words(self) -> str:
        index = self._survey.index
        if len(self._bound) + len(self._pending) < self._needed and (refusal := index.refusal(self._tops)):
            return refusal
        events = index.events_about(filter(None, [self._party.pod_group]))
        if self._is_held_by_queue:
            # The rest only counts the pods that cannot exist yet.
            return last_words([each for each in events if "tasks in gang" not in each.message], ())
        conditions = [each for _, each in mappings(dig(self._pod_group, "status", "conditions"))]
        said = [string(each.get("message")) for each in conditions if each.get("type") == "Unschedulable"]
        events += index.events_about(pod.ref for pod in self._pending)
        return (one_line(said[-1]) if said else last_words(events, self._pending)) if self._pending else ""


def _workloads_of(party: Party, index: Index) -> list[Workload]:
    """A pod whose owner could not be read is left out: it says too little of its kin for the rules to count them."""
    workloads = index.workloads(filter(None, [party.pod_group]))
    # Subgroups go by labels that the pods' templates do not keep.
    is_hidden = any(each.pod_group and each.pod_group.subgroups for each in workloads)
    maker = index.declarer(party.pod_group) if party.pod_group else None
    for ref in party.declarers:
        workloads += index.as_made_for(ref, party.scheduler) if ref == maker else index.workloads([ref])
    for bare in index.as_workloads([pod for pod in party.pods if pod.is_live and index.top(pod.ref).is_pod]):
        workloads.append(bare._replace(pod_sets=[bare.pod_sets[0]._replace(has_hidden_metadata=is_hidden)]))
    owner = index.snapshot.objects[party.pod_group].owner if party.pod_group else None
    return [_part_named(owner.name, each) for each in workloads] if owner else workloads


def _part_named(name: str, workload: Workload) -> Workload:
    """Its other parts have PodGroups of their own. A part is named after the whole, its role and its index."""
    for part in workload.parts:
        if name.rpartition("-")[0] == f"{workload.subject.name}-{part.pod_set.name}":
            return workload.narrowed_to(part)
    return workload._replace(parts=())


def _minimum_of(gang: Gang | None) -> int:
    return max(gang.declaration.ask.get("pods", 0), 0) if gang else 0


def _row(name: str, bound: int, existing: int, needed: int) -> Progress:
    return Progress(name, bound, needed, existing=existing if existing < needed else None)
