"""Lookups in a snapshot: who owns an object, and what the rules and the events say of it."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Final, NamedTuple

from webhook.core import engine
from webhook.core.base.patterns import find
from webhook.core.base.shapes import Json, dig, grouped, mappings, string
from webhook.core.base.text import clip, printable
from webhook.core.model.context import QUOTAS, STORAGE_KINDS, Context
from webhook.core.model.finding import Finding
from webhook.core.model.gang import Gang
from webhook.core.model.owner_tracing import Owner
from webhook.core.model.scheduler import Scheduler
from webhook.core.model.workload import Workload
from webhook.core.policy import DEFAULT_POLICY
from webhook.diagnosis.snapshot.objects import (
    ClusterEvent,
    Pod,
    Ref,
    Snapshot,
    StoredObject,
    workload_of,
)
from webhook.diagnosis.snapshot.refusals import ApiRefusal, refusal_in

_WORDS_CHARACTERS = 300
_BATCH_SECONDS = 2


class RuleReport(NamedTuple):
    gangs: Sequence[Gang]
    findings: Sequence[Finding]

    def first(self, *rules: str) -> Finding | None:
        """In the order of `rules`."""
        return next((finding for rule in rules for finding in self.findings if finding.rule == rule), None)

    def first_losing_gang(self, *rules: str) -> Finding | None:
        """A finding by which the gang never reaches its scheduler. A misplaced queue loses only the queue."""
        misplaced = [each for each in self.findings if each.rule == "misplaced-annotation"]
        about_gang = (each for each in misplaced if "queue" not in str(each.problem.path[-1:]).lower())
        return next(about_gang, None) or self.first(*rules)


class Index:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot: Final = snapshot
        self._owner_chains: Final[dict[Ref, tuple[Ref, ...]]] = {}
        self._pods_by_owner: Final[dict[Ref, list[Pod]]] = {}

    def with_owners(self, ref: Ref) -> tuple[Ref, ...]:
        """The object, and then its owners."""
        known = self.snapshot.pods.get(ref) or self.snapshot.objects.get(ref)
        owner = known.owner if known else _implied_owner(ref)
        return (ref, *self._owners_from(owner)) if owner else (ref,)

    def _owners_from(self, first: Ref) -> tuple[Ref, ...]:
        if first not in self._owner_chains:
            chain: dict[Ref, None] = {}
            ref: Ref | None = first
            while ref and ref not in chain:
                chain[ref] = None
                known = self.snapshot.pods.get(ref) or self.snapshot.objects.get(ref)
                ref = known.owner if known else _implied_owner(ref)
            self._owner_chains[first] = tuple(chain)
        return self._owner_chains[first]

    def root_owner(self, ref: Ref) -> Ref:
        """The owner that stands for one run: a CronJob's Job, and not the CronJob."""
        for owner in self.with_owners(ref)[1:]:
            if (kind := owner.registered) and kind.run.repeats:
                break
            ref = owner
        return ref

    def declarer(self, ref: Ref) -> Ref:
        """The highest owner, up to the root owner, whose manifest is known. Otherwise the object itself."""
        chain = self.with_owners(ref)
        return next(
            (each for each in reversed(chain[: chain.index(self.root_owner(ref)) + 1]) if self.has_body(each)), ref
        )

    @cached_property
    def _owner_references(self) -> dict[Ref, Owner]:
        owned = (each for known in (self.snapshot.pods, self.snapshot.objects) for each in known.values())
        return {each.owner: each.owned_by for each in owned if each.owner and each.owned_by}

    def identity(self, ref: Ref) -> tuple[str, str]:
        """Its apiVersion and uid. Those of an owner that was not read are in the reference to it, if there is one."""
        if pod := self.snapshot.pods.get(ref):
            return "v1", pod.uid
        known = self.snapshot.objects.get(ref) or self._owner_references.get(ref)
        return (known.api_version, known.uid) if known else ("", "")

    def has_body(self, ref: Ref) -> bool:
        return ref in self.snapshot.objects and bool(self.snapshot.objects[ref].body)

    def read(self, ref: Ref) -> Json:
        obj: Json = json.loads(self.snapshot.objects[ref].body) if self.has_body(ref) else {}
        return obj

    def workloads(self, refs: Iterable[Ref]) -> list[Workload]:
        context = self.snapshot.context
        return [workload_of(self.read(ref), ref, context) for ref in dict.fromkeys(refs) if self.has_body(ref)]

    def as_made_for(self, ref: Ref, scheduler: Scheduler) -> list[Workload]:
        """As if it named this scheduler. Its PodGroup shows that a flag of its operator has chosen that one."""
        obj, kind = self.read(ref), ref.registered
        for opt_in in kind.opt_in_fields if kind else ():
            if opt_in.is_hint and opt_in.value and opt_in.scheduler is scheduler:
                for _, holder in find(obj, opt_in.holder):
                    holder.setdefault(opt_in.key, opt_in.value)
        return [workload_of(obj, ref, self.snapshot.context)] if obj else []

    def as_workloads(self, pods: Sequence[Pod]) -> list[Workload]:
        """One workload for each set of pods that look alike."""
        workloads = []
        for template, alike in grouped((pod.template, pod.ref) for pod in pods).items():
            workload, count = template.workload(alike[0], self.snapshot.context), len(alike)
            counted = workload.pod_sets[0]._replace(replicas=count, initial_replicas=count)
            workloads.append(workload._replace(pod_sets=[counted]))
        return workloads

    def context_since(self, namespace: str, start: float) -> Context:
        """Without the quotas that came later, and so cannot have refused anything."""
        context = self.snapshot.context
        later = self._later_quotas(namespace, start)
        if not later:
            return context
        kept = {name: quota for name, quota in context.quotas.get(namespace, {}).items() if name not in later}
        return context._replace(quotas={namespace: kept})

    def context_with_storage(self, namespace: str) -> Context:
        """With the claims of this namespace, and the volumes and classes, as the webhook reads them for a gang."""
        snapshot = self.snapshot
        context = snapshot.context
        for kind in STORAGE_KINDS:
            key = (kind.api_version.rpartition("/")[0], kind.kind)
            kept = snapshot.infrastructure[key].items()
            facts = [(name, kind.facts(each)) for name, each in kept if name[0] in ("", namespace)]
            context = kind.with_objects(context, kind.arrange(facts))
            if key in snapshot.listed:
                context = context._replace(complete=context.complete | {kind.field})
        return context

    def has_same_limits_since(self, namespace: str, start: float) -> bool:
        """Whether the quotas and LimitRanges of `context_since` are known to be as they were then."""
        later = self._later_quotas(namespace, start)
        return all(
            time <= start or (ref.kind == QUOTAS.kind and ref.name in later)
            for ref, time in self.snapshot.limits_changed.get(namespace, ())
        )

    def _later_quotas(self, namespace: str, start: float) -> set[str]:
        return {quota.name for quota in self.snapshot.quotas.get(namespace, ()) if quota.created > start}

    def review(self, *batches: list[Workload], context: Context | None = None) -> RuleReport:
        """Each batch is checked apart. What `.gangcheck.yaml` would silence still explains a gang."""
        known = context or self.snapshot.context
        reports = [
            engine.check(batch, known, DEFAULT_POLICY, one_per_application=True, foresees=False)
            for batch in batches
            if batch
        ]
        # Of two that say the same, the later batch's is kept.
        findings = {(each.rule, each.problem.identity): each for report in reports for each in report.findings}
        return RuleReport([gang for report in reports for gang in report.gangs], list(findings.values()))

    @cached_property
    def _children(self) -> dict[Ref, list[Ref]]:
        return grouped((self.root_owner(ref), ref) for ref in self.snapshot.objects)

    def descendants(self, root_owner: Ref) -> list[Ref]:
        """A workload and the objects below it, other than pods."""
        return self._children.get(root_owner, [])

    @cached_property
    def _untraced_pods(self) -> dict[str, list[Pod]]:
        return grouped((pod.ref.namespace, pod) for pod in self.snapshot.pods.values())

    def pods_of(self, root_owner: Ref) -> list[Pod]:
        """Of all its attempts, with their placeholders. Owners are traced only in the namespaces that are asked for."""
        for pod in self._untraced_pods.pop(root_owner.namespace, ()):
            self._pods_by_owner.setdefault(self.root_owner(pod.ref), []).append(pod)
        return self._pods_by_owner.get(root_owner, [])

    def events_about(self, refs: Iterable[Ref]) -> list[ClusterEvent]:
        """Oldest first, and without those of an earlier object of the same name."""
        found = []
        for ref in dict.fromkeys(refs):
            known = self.snapshot.pods.get(ref) or self.snapshot.objects.get(ref)
            found += [event for event in self.snapshot.events.get(ref, ()) if not known or _is_about(event, known)]
        return sorted(found)

    def refusal(self, root_owners: Iterable[Ref]) -> ApiRefusal | None:
        """Why admission refused what their controllers last tried to create. A later success outdates it."""
        refs = [ref for root_owner in root_owners for ref in self.descendants(root_owner)]
        for event in reversed(self.events_about(refs)):
            refusal = refusal_in(event.message)
            # One batch of a controller's requests may have both outcomes.
            if refusal and event.time + _BATCH_SECONDS >= self._last_creations.get(event.about, 0):
                return refusal._replace(reason=one_line(refusal.reason))
        # A ReplicaSet also keeps the refusal in its status, which does not expire.
        sets = [self.read(ref) for ref in refs if ref.kind == "ReplicaSet"]
        conditions = [each for obj in sets for _, each in mappings(dig(obj, "status", "conditions"))]
        refusal = next(filter(None, (refusal_in(string(each.get("message"))) for each in conditions)), None)
        return refusal._replace(reason=one_line(refusal.reason)) if refusal else None

    @cached_property
    def _last_creations(self) -> dict[Ref, float]:
        """When each owner last created something. YuniKorn, and not their owner, creates placeholders."""
        pods = (pod for pod in self.snapshot.pods.values() if not pod.is_placeholder)
        objects = (each for ref, each in self.snapshot.objects.items() if ref.kind != "PodGroup")
        # A CronJob's Jobs may have been deleted since.
        latest = {ref: each.last_run for ref, each in self.snapshot.objects.items() if each.last_run}
        for owner, created in ((each.owner, each.created) for known in (pods, objects) for each in known):
            if owner and created > latest.get(owner, 0):
                latest[owner] = created
        return latest

    def failed_create(self, root_owners: Sequence[Ref]) -> str:
        """A controller's latest words about a pod that it could not create, for whatever reason."""
        if refusal := self.refusal(root_owners):
            return refusal.reason
        events = self.events_about(ref for root_owner in root_owners for ref in self.descendants(root_owner))
        failures = [each.message for each in events if each.reason == "FailedCreate" and not refusal_in(each.message)]
        return one_line(failures[-1]) if failures else ""


def _is_about(event: ClusterEvent, known: Pod | StoredObject) -> bool:
    """YuniKorn goes on reporting an application on its first pod, though another has taken that name."""
    is_other = event.uid and known.uid and event.uid != known.uid
    return event.time >= known.created and (not is_other or bool(event.application))


def _implied_owner(ref: Ref) -> Ref | None:
    """A ReplicaSet that was not read still shows its Deployment: its name is that one's, and then a hash."""
    name, _, digest = ref.name.rpartition("-")
    is_generated = ref.kind == "ReplicaSet" and re.fullmatch("[b-df-hj-np-tv-xz24-9]{6,10}", digest)
    return ref._replace(kind="Deployment", name=name) if is_generated else None


def one_line(message: str) -> str:
    return printable(clip(" ".join(message.split()).rstrip(";. "), _WORDS_CHARACTERS))


def last_words(events: Sequence[ClusterEvent], pods: Collection[Pod]) -> str:
    """Events say more than a pod's status, but they expire."""
    said = [event.message for event in reversed(events)] + [pod.message for pod in pods]
    return one_line(next(filter(None, said), ""))
