"""What keeps pods apart, and the mirror that keeps their placeholders apart likewise.

The scheduler puts a real pod where its placeholder stood. A copy of the pods' own labels and anti-affinity would
make the placeholders repel the real pods too, so they repel each other by a label that only they carry.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from webhook.core.base.shapes import Json, dig, mapping, sequence, string
from webhook.core.base.text import quote
from webhook.core.k8s.placement import host_ports, repelling_terms, satisfies, selector_requirements
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.yunikorn import keys

MOST_COMPARED = 20  # terms and roles: each is compared with each

HOSTNAME = "kubernetes.io/hostname"
THIS_RUN = "this-run.gangcheck.io"  # stands for the application id in a derived selector, until mutation has one
# Controllers add these to the pods of a template, with values that the template does not show.
_ADDED_LABELS = (
    "job-name",
    "controller-uid",
    "controller-revision-hash",
    "pod-template-hash",
    "spark-",
    "batch.kubernetes.io/",
    "jobset.sigs.k8s.io/",
    "leaderworkerset.sigs.k8s.io/",
    "ray.io/",
    "sparkoperator.k8s.io/",
    "training.kubeflow.org/",
)
# Those of them whose value is the name of the workload, or of the role.
_NAMING_LABELS = ("job-name", "jobset-name", "replica-type", "spark-role", "ray.io/group")


class AntiAffinity(NamedTuple):
    """One reason for which a role's pods stay away from other pods."""

    cause: str  # as messages name it
    topology_key: str
    targets: Sequence[PodSet]  # the roles that it avoids; none where it avoids only other workloads
    label: Json  # for the placeholders of those roles
    term: Json  # for the placeholders of this role


def selects(term: Json, labels: Json) -> bool:
    requirements = selector_requirements(term)
    return requirements is not None and all(_meets(labels, *each) for each in requirements)


def _meets(labels: Json, key: str, operator: str, values: frozenset[str]) -> bool:
    return satisfies(string(labels[key]) if key in labels else None, operator, values)


def selects_pods(term: Json, pod_set: PodSet) -> bool:
    """Whether a term selects these pods, once their controller has labelled them."""
    requirements = selector_requirements(term)
    namespaces, namespace = sequence(term.get("namespaces")), pod_set.subject.namespace
    is_elsewhere = namespaces and namespace and namespace not in namespaces and "namespaceSelector" not in term
    if requirements is None or is_elsewhere or term.get("mismatchLabelKeys"):
        return False
    is_labelled = pod_set.subject.is_pod and pod_set.subject.final
    for key, operator, values in requirements:
        if THIS_RUN in values:
            if operator == "NotIn":
                return False
        elif key in pod_set.labels or is_labelled or not key.startswith(_ADDED_LABELS):
            if not _meets(pod_set.labels, key, operator, values):
                return False
        elif not _may_be_given(key, operator, values, pod_set):
            return False
    return True


def _may_be_given(key: str, operator: str, values: frozenset[str], pod_set: PodSet) -> bool:
    if operator != "In" or not key.endswith(_NAMING_LABELS):
        return operator in ("In", "Exists")
    return not values.isdisjoint((pod_set.subject.name, pod_set.name, pod_set.name.lower()))


def anti_affinities(pod_set: PodSet, roles: Sequence[PodSet]) -> Iterator[AntiAffinity]:
    """`roles` are all the pod sets of the gang, this one included."""
    terms, ports = repelling_terms(pod_set.spec)[:MOST_COMPARED], host_ports(pod_set.spec)
    if not terms and not ports:
        return
    roles = roles if len(roles) <= MOST_COMPARED else [pod_set]
    for term in terms:
        topology, requirements = string(term.get("topologyKey")), selector_requirements(term)
        # mismatchLabelKeys keeps other runs away, by values that a placeholder does not have.
        if not topology or requirements is None or term.get("mismatchLabelKeys") or pod_set.is_unknown(repr(term)):
            continue
        cause = f"a required pod anti-affinity over {quote(topology)}"
        if targets := [each for each in roles if selects_pods(term, each)]:
            yield AntiAffinity(cause, topology, targets, *mirror_of(term))
        elif not term.get("matchLabelKeys"):
            yield AntiAffinity(cause, topology, (), {}, term)
    # One port stands for all that two roles share.
    shared = [(min(common), each) for each in roles if (common := ports & host_ports(each.spec))]
    for port in sorted({port for port, _ in shared}):
        targets = [each for lowest, each in shared if lowest == port]
        yield AntiAffinity(f"the hostPort {port[0]}", HOSTNAME, targets, *_by_label(f"host-port-{port[0]}", HOSTNAME))


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def mirror_of(term: Json, prefix: str = "apart-", value: str = "placeholder") -> tuple[Json, Json]:
    """A label for placeholders, and the term that selects it. Gangs whose pods select each other get the same."""
    requirements = sorted(
        (key, operator, sorted(values)) for key, operator, values in selector_requirements(term) or ()
    )
    name = f"{prefix}{checksum(ascii(requirements))}"
    label, mirrored = _by_label(name, string(term.get("topologyKey")), value)
    return label, mirrored | ({"matchLabelKeys": [keys.APP_ID]} if term.get("matchLabelKeys") else {})


def _by_label(name: str, topology: str, value: str = "placeholder") -> tuple[Json, Json]:
    label = {OWN_PREFIX + name: value}
    return label, {"topologyKey": topology, "labelSelector": {"matchLabels": dict(label)}}


def mirror(pod_set: PodSet, roles: Sequence[PodSet] = ()) -> Json:
    """The `labels` and `affinity` of a role's task group, where it needs any. Its node affinity is carried over."""
    roles = roles if 0 < len(roles) <= MOST_COMPARED else [pod_set]
    labels: Json = {}
    for role in roles:
        for anti_affinity in anti_affinities(role, roles):
            if any(target.path == pod_set.path for target in anti_affinity.targets):
                labels |= anti_affinity.label
    terms = [anti_affinity.term for anti_affinity in anti_affinities(pod_set, roles)]
    affinity = {
        "nodeAffinity": mapping(dig(pod_set.spec, "affinity", "nodeAffinity")),
        "podAntiAffinity": {REQUIRED: terms} if terms else {},
    }
    fields = {"labels": labels, "affinity": {name: value for name, value in affinity.items() if value}}
    return {name: value for name, value in fields.items() if value}
