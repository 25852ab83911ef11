"""The persistent volumes that a pod set mounts, as far as the cluster's claims and classes are known."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, Path, dig, mapping, mappings, sequence, string
from webhook.core.k8s.volumes import VolumeReach, both, claim_facts, reach_of
from webhook.core.model.context import CLAIMS, Context
from webhook.core.model.podset import PodSet

_MOST_MOUNTS = 20


class Mount(NamedTuple):
    name: str  # of the claim where the pods share it, and otherwise of the volume
    path: Path
    reach: VolumeReach
    is_shared: bool
    claim: Json | None  # its facts, or its template's; None where it is not known

    @property
    def is_for_many_nodes(self) -> bool:
        return self.claim is not None and self.claim["is_for_many_nodes"] is True

    @property
    def may_land_anywhere(self) -> bool:
        """Whether its volume is about to be made, in a zone that neither its pods nor its class choose."""
        terms = self.reach.terms
        if self.reach.state != "immediate":
            return False
        # A volume that many nodes can mount is a network file system, which has a zone only if its class says so.
        if not terms:
            return not self.is_for_many_nodes
        return len(terms) > 1 or any(len(sequence(each.get("values"))) > 1 for each in terms[0]["matchExpressions"])


class ClaimsToRead(NamedTuple):
    """What must be read of a namespace to know some pod sets' mounts."""

    claims: tuple[str, ...]
    prefixes: tuple[str, ...]  # of further claims
    has_templates: bool  # claims are still to be made


def _volumes(pod_set: PodSet) -> list[tuple[Path, Json]]:
    """A claim template takes the place of the volume of its name."""
    replaced = [template_name(each) for _, each in pod_set.layout.claim_templates]
    return [
        ((*pod_set.path, "spec", "volumes", index), volume)
        for index, volume in mappings(pod_set.spec.get("volumes"))
        if is_claiming(volume) and string(volume.get("name")) not in replaced
    ][:_MOST_MOUNTS]


def is_claiming(volume: Json) -> bool:
    return "persistentVolumeClaim" in volume or "ephemeral" in volume


def template_name(template: Json) -> str:
    return string(dig(template, "metadata", "name"))


def claim_name(volume: Json) -> str:
    return string(dig(volume, "persistentVolumeClaim", "claimName"))


def as_mounted_by(pod: PodSet, role: PodSet, context: Context) -> PodSet:
    """The role with the volumes of this pod, which may be of an older revision than the template.

    A claim that is neither in the template nor known is left out: it may not have been read.
    """
    known = context.claims.get(role.subject.namespace_key, {})
    written = {claim_name(volume) for _, volume in _volumes(role)}
    volumes = [each for _, each in _volumes(pod) if (name := claim_name(each)) in written or name in known or not name]
    return role._replace(spec=role.spec | {"volumes": volumes})


def wanted_by(pod_sets: Sequence[PodSet], further_claims: Sequence[str] = ()) -> ClaimsToRead | None:
    names = {claim_name(volume) for each in pod_sets for _, volume in _volumes(each)}.union(further_claims)
    prefixes = {
        f"{template_name(template)}-{each.subject.name}-"
        for each in pod_sets
        for _, template in each.layout.claim_templates
    }
    if not (names or prefixes):
        return None
    return ClaimsToRead(tuple(sorted(names - {""})), tuple(sorted(prefixes)), bool(prefixes) or "" in names)


def _mount(name: str, path: Path, is_shared: bool, claim: Json | None, context: Context) -> Mount:
    reach = reach_of(claim, context.volumes, context.storage_classes) if claim else VolumeReach("unknown", [])
    return Mount(name, path, reach, is_shared, claim)


def common_mounts(pod_set: PodSet, context: Context) -> list[Mount]:
    """Those that are alike for all its pods: claims that they share, and ephemeral volumes."""
    mounts, known = [], context.claims.get(pod_set.subject.namespace_key, {})
    for path, volume in _volumes(pod_set):
        if name := claim_name(volume):
            mounts.append(_mount(name, path, True, known.get(name), context))
        elif "ephemeral" in volume:
            template = claim_facts(mapping(dig(volume, "ephemeral", "volumeClaimTemplate")))
            mounts.append(_mount(string(volume.get("name")), path, False, template, context))
    return mounts


def template_mounts(pod_set: PodSet, context: Context) -> list[Mount]:
    """Those of a pod whose own claims are still to be made."""
    templates = pod_set.layout.claim_templates[:_MOST_MOUNTS]
    return [_mount(template_name(each), path, False, claim_facts(each), context) for path, each in templates]


def own_mounts(pod_set: PodSet, context: Context) -> list[tuple[list[str], list[Mount]]]:
    """Some pods' names, with their claims or the templates of those. All that have no claim yet come together."""
    layout, known = pod_set.layout, context.claims.get(pod_set.subject.namespace_key, {})
    templates = template_mounts(pod_set, context)
    pods: dict[str, list[str]] = {}
    for pod in dict.fromkeys((*layout.pod_names, layout.own_pod) if layout.own_pod else layout.pod_names):
        has_claim = bool(known) and any(f"{each.name}-{pod}" in known for each in templates)
        pods.setdefault(pod if has_claim else "", []).append(pod)
    result = []
    for names in pods.values():
        claims = [(each.name, each.path, known.get(f"{each.name}-{names[0]}") or each.claim) for each in templates]
        result.append((names, [_mount(name, path, False, claim, context) for name, path, claim in claims]))
    return result


def terms_of(mounts: Sequence[Mount]) -> list[Json]:
    """The nodes that reach them all."""
    terms: list[Json] = []
    for mount in mounts:
        terms = both(terms, mount.reach.terms)
    return terms


def knows_every_claim(context: Context) -> bool:
    return CLAIMS.field in context.complete
