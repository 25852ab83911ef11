"""KIND/NAME, as kubectl reads it."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from webhook.core.base.shapes import grouped
from webhook.core.base.text import closest, listing, printable, quote
from webhook.core.k8s.names import plural_of
from webhook.core.kinds.registry import KINDS
from webhook.diagnosis.snapshot.objects import Ref, Snapshot, resource_name
from webhook.errors import CommandError

_MOST_SUGGESTED = 3
_SHORT_NAMES = {
    "pods": ("po",),
    "deployments": ("deploy",),
    "replicasets": ("rs",),
    "statefulsets": ("sts",),
    "daemonsets": ("ds",),
    "cronjobs": ("cj",),
    "jobs.batch.volcano.sh": ("vcjob", "vj"),
    "cronjobs.batch.volcano.sh": ("cronvcjob", "cronvj"),
    "podgroups": ("pg", "pgs"),
    "sparkapplications": ("sparkapp",),
    "scheduledsparkapplications": ("scheduledsparkapp",),
    "leaderworkersets": ("lws",),
}


class TargetError(CommandError):
    pass


class Target(NamedTuple):
    kind: str  # in lower case
    qualifier: str  # the API group or a start of it, perhaps after a version
    name: str

    def names_kind(self, group: str, kind: str) -> bool:
        short_names = _SHORT_NAMES.get(resource_name(group, kind)) or _SHORT_NAMES.get(plural_of(kind), ())
        if self.kind not in (kind.lower(), plural_of(kind), *short_names):
            return False
        first, _, rest = self.qualifier.partition(".")
        is_version = first[:1] == "v" and first[1:2].isdigit()
        wanted = rest if is_version else self.qualifier
        return not wanted or f"{group}.".startswith(f"{wanted}.")


def read_target(text: str) -> Target:
    """Raises TargetError."""
    resource, _, name = text.partition("/")
    if not resource or not name or "/" in name:
        raise TargetError(f"{quote(text)} is not KIND/NAME, such as job/train, vcjob/train or pod/train-0")
    kind, _, qualifier = resource.lower().partition(".")
    return Target(kind, qualifier, name)


def spell_target(ref: Ref) -> str:
    """The shortest form that is sure to mean it."""
    if (ref.group, ref.kind) == ("batch.volcano.sh", "Job"):
        return printable(f"vcjob/{ref.name}")
    is_shadowed = "." in ref.group and sum(kind.name == ref.kind for kind in KINDS.values()) > 1
    return printable(f"{ref.kind.lower()}{f'.{ref.group}' * is_shadowed}/{ref.name}")


def resolve(target: Target, namespace: str | None, snapshot: Snapshot) -> set[Ref]:
    """An owner counts though it could not be read. Raises TargetError."""
    owners = (each.owner for known in (snapshot.pods, snapshot.objects) for each in known.values() if each.owner)
    refs = {ref for ref in (*snapshot.pods, *snapshot.objects, *owners) if namespace in (None, ref.namespace)}
    kinds = {(ref.group, ref.kind) for ref in refs} | KINDS.keys()
    meant = {kind for kind in kinds if target.names_kind(*kind)}
    if not meant:
        guess = closest(target.kind, sorted(kind.lower() for _, kind in kinds), 0.6)
        written = ".".join(filter(None, (target.kind, target.qualifier)))
        raise TargetError(f"unknown kind {quote(written)}" + (f"; did you mean '{guess}'?" if guess else ""))
    found = {ref for ref in refs if ref.name == target.name and (ref.group, ref.kind) in meant}
    if not found:
        where = f" in the namespace {namespace}" if namespace else ""
        nearest = listing(_nearest(target, meant, refs), _MOST_SUGGESTED)
        raise TargetError(
            f"no {target.kind} {quote(target.name)}{where}" + (f"; nearest: {nearest}" if nearest else "")
        )
    # As in kubectl, Kubernetes' own kinds go before those of the same name.
    return {ref for ref in found if ref.group in ("", "apps", "batch")} or found


def _nearest(target: Target, meant: set[tuple[str, str]], refs: Iterable[Ref]) -> list[str]:
    candidates = (ref for ref in sorted(refs) if not ref.is_pod or ("", "Pod") in meant or ref.name == target.name)
    by_name = grouped((ref.name, ref) for ref in candidates)
    # Comparing is slow, and a namespace may hold many thousands.
    names = sorted(by_name, key=lambda name: -len(_pairs(name) & _pairs(target.name)))[:200]
    nearest: list[Ref] = []
    while len(nearest) < _MOST_SUGGESTED and (name := closest(target.name, names, 0.5)):
        names.remove(name)
        nearest += by_name[name]
    nearest = nearest or [ref for each in by_name.values() for ref in each if (ref.group, ref.kind) in meant]
    return list(dict.fromkeys(map(spell_target, nearest)))


def _pairs(name: str) -> set[tuple[str, str]]:
    return set(pairwise(name))
