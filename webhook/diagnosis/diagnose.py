"""Finds the gangs in a snapshot, and diagnoses each."""

from collections.abc import Collection, Iterable, Iterator

from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN
from webhook.diagnosis.applications import Run
from webhook.diagnosis.facts import EVENTS, NODES, OTHER_PODS, QUEUES, Pod, Ref, Snapshot, name_of_all
from webhook.diagnosis.index import VOIDING, Index
from webhook.diagnosis.loose import diagnose_loose
from webhook.diagnosis.minimums import Minimum
from webhook.diagnosis.podgroups import Party, is_pod_group, pod_group_kinds
from webhook.diagnosis.reservations import Reservation
from webhook.diagnosis.survey import Survey
from webhook.diagnosis.verdict import WORST_FIRST, Diagnosis, Verdict

_LEFT_OPEN = {
    "pods": "whether it has any",
    NODES: "whether the nodes are full, unavailable or too small",
    OTHER_PODS: "who else holds its queue, its nodes or its application id",
    QUEUES: "whether its queue or its user is at a limit",
    EVENTS: "what the scheduler said, and whether a gang that has started was whole",
    "queues.scheduling.volcano.sh": "whether its queue exists, is open and has room",
    "resourcequotas": "whether a quota refused its pods",
    "limitranges": "whether a LimitRange refused its placeholders",
    "namespaces": "which queue, and which maximum, its namespace sets",
}
_START_UNSEEN = (
    "the events of its start (they expire after an hour), which leaves open whether it started as a gang: "
    "a placeholder that a webhook refused leaves no other trace"
)
# These are found before anything that nodes, or the pods of other namespaces, could show.
_SETTLED = (*VOIDING, "wrong-scheduler", "missing-pod-group", "unreachable-minimum", "member-count", "rollout-deadlock")


def is_settled(verdict: Verdict) -> bool:
    """Whether the objects of its own namespace are enough for it."""
    return verdict.cause.name in _SETTLED if verdict.cause else verdict.is_confirmed


def diagnose(snapshot: Snapshot, namespace: str | None, asked: Collection[Ref] = ()) -> list[Diagnosis]:
    """Worst first. With `asked`, only the gangs that those objects are part of."""
    survey = Survey(snapshot)
    found = [_with_gaps(each, snapshot) for each in _diagnoses(survey, namespace, frozenset(asked)) if each]
    return sorted(found, key=lambda each: (WORST_FIRST.index(each.verdict.state), -(each.waited or 0), each.subject))


def _diagnoses(survey: Survey, namespace: str | None, asked: frozenset[Ref]) -> Iterator[Diagnosis | None]:
    index, snapshot = survey.index, survey.index.snapshot
    pods_of: dict[Ref, list[Pod]] = {}
    for pod in snapshot.pods.values():
        if namespace in (None, pod.ref.namespace) and not pod.is_placeholder and not pod.is_terminating:
            pods_of.setdefault(index.declarer(pod.ref), []).append(pod)
    workloads = [ref for ref, stored in snapshot.objects.items() if stored.mentions_gang and _is_run(ref, index)]
    podless = [ref for ref in workloads if ref not in pods_of and not snapshot.objects[ref].has_finished]
    runs, parties = _without_twins(survey.applications.runs(namespace), survey.pod_groups.parties(namespace, podless))
    parties = _current(parties, index)

    if any(ref.is_pod for ref in asked):
        # A pod that is no member, such as a submitter or one of an old revision, stands for its workload.
        members = {pod.ref for run in runs for pod in (*run.pods, *run.placeholders)}
        members |= {pod.ref for party in parties for pod in party.pods}
        asked = frozenset(index.top(ref) if ref.is_pod and ref not in members else ref for ref in asked)

    def is_wanted(refs: Iterable[Ref]) -> bool:
        return not asked or any(not asked.isdisjoint(index.owner_tracing(ref)) for ref in refs)

    covered: set[Ref] = set()
    for run in runs:
        if is_wanted(pod.ref for pod in (*run.pods, *run.placeholders)) and (
            found := Reservation(run, survey).diagnose()
        ):
            covered.update(index.declarer(pod.ref) for pod in run.pods)
            yield _as_asked(found, run.tops, asked)
    for party in parties:
        sources = [*filter(None, [party.pod_group]), *party.declarers]
        if is_wanted([*sources, *(pod.ref for pod in party.pods)]) and (found := Minimum(party, survey).diagnose()):
            covered.update(party.declarers)
            yield _as_asked(found, sources, asked)
    bare = [ref for ref in asked if ref.is_pod and ref in pods_of]
    for ref in (*workloads, *bare):
        pods = pods_of.get(ref, [])
        if ref not in covered and is_wanted([ref, *(pod.ref for pod in pods)]):
            yield diagnose_loose(ref, pods, survey, ref in asked)


def _is_run(ref: Ref, index: Index) -> bool:
    kind = ref.registered
    return kind is not None and not kind.run.repeats and not is_pod_group(ref) and index.declarer(ref) == ref


def _without_twins(runs: list[Run], parties: list[Party]) -> tuple[list[Run], list[Party]]:
    """Pods may carry task groups and name a PodGroup too. One that Volcano made unasked is not what was meant."""
    meant = {
        pod.ref
        for party in parties
        if party.pod_group and not party.name.startswith("podgroup-")
        for pod in party.pods
        if pod.template.scheduler_name != YUNIKORN.scheduler_name
    }
    runs = [run for run in runs if run.pods[0].ref not in meant]
    taken = {pod.ref for run in runs for pod in run.pods}
    return runs, [party for party in parties if not party.pods or party.pods[0].ref not in taken]


def _current(parties: list[Party], index: Index) -> list[Party]:
    """Each ReplicaSet of a Deployment has a PodGroup. The one that waits stands for it, or else the newest."""
    revisions: dict[Ref, list[Party]] = {}
    others = []
    for party in parties:
        owner = index.snapshot.objects[party.pod_group].owner if party.pod_group else None
        if owner and owner.kind == "ReplicaSet":
            revisions.setdefault(index.top(owner), []).append(party)
        else:
            others.append(party)

    def rank(party: Party) -> tuple[bool, float]:
        return any(pod.is_pending for pod in party.pods), max((pod.created for pod in party.pods), default=0)

    latest = [max(each, key=rank) for each in revisions.values()]
    return others + [party for party in latest if party.pods]


def _as_asked(diagnosis: Diagnosis, parts: Iterable[Ref], asked: frozenset[Ref]) -> Diagnosis:
    """A gang of several objects goes by the one that was asked about."""
    return diagnosis._replace(
        subject=next((ref for ref in parts if ref in asked and not ref.is_pod), diagnosis.subject)
    )


def _with_gaps(diagnosis: Diagnosis, snapshot: Snapshot) -> Diagnosis:
    """Says what each thing that was not seen leaves open, where that bears on the answer."""
    verdict, scheduler, subject = diagnosis.verdict, SCHEDULERS[diagnosis.scheduler], diagnosis.subject
    bearing = [] if verdict.is_confirmed else [OTHER_PODS, EVENTS]
    if verdict.cause:
        bearing = ["pods", NODES, OTHER_PODS, *[QUEUES] * bool(scheduler.config_maps), EVENTS]
        bearing += [name_of_all(each.api_version.rpartition("/")[0], each.kind) for each in scheduler.watches]
    open_by_name = {name: _LEFT_OPEN[name] for name in bearing if name in _LEFT_OPEN}
    for kind in ((subject.group, subject.kind), *pod_group_kinds(scheduler)) if verdict.cause else ():
        open_by_name[name_of_all(*kind)] = "whether the manifest is to blame"
    unseen = snapshot.unseen
    gaps = [
        f"{name} ({unseen[name]}), which leaves open {what}" for name, what in open_by_name.items() if name in unseen
    ]
    if not verdict.is_confirmed and EVENTS not in unseen:
        gaps.append(_START_UNSEEN)
    return diagnosis._replace(left_open=gaps)
