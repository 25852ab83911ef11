from collections.abc import Iterable, Iterator
from typing import Any

from webhook.core.base.problem import Edit, Fix, Problem, fix
from webhook.core.base.shapes import Json, Path, dig, mapping, sequence, string
from webhook.core.base.text import listing, plain, quote, sentence
from webhook.core.k8s.placement import expressions, is_added_toleration, required_terms, satisfies, tolerates
from webhook.core.k8s.podvalidation import REQUIRED
from webhook.core.model.context import Context
from webhook.core.model.declaration import Group
from webhook.core.model.gang import Gang
from webhook.core.model.podset import PodSet
from webhook.core.rules.rule import Rule
from webhook.core.rules.yunikorn import anti_affinity_mismatch
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import task_group_of

_MOST_COMPARED = 100  # each entry is compared with each of the group's


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    said = set()
    for pod_set in gang.members:
        group = gang.declaration.by_name.get(task_group_of(pod_set))
        if group is None or gang.declaration.malformed:
            continue
        if "nodeName" in pod_set.spec and _is_pinned(pod_set):
            yield _pinned(pod_set)
        for problem in (*_node_selection(pod_set, group), *anti_affinity_mismatch.compare(gang, pod_set, group)):
            if problem.identity not in said:
                said.add(problem.identity)
                remediation = _remediation(problem.remediation, gang)
                yield gang.anchor(problem._replace(remediation=remediation, member=pod_set.subject))


def _remediation(step: str, gang: Gang) -> str:
    """A comparison names a step in lower case, or none where it is enough to copy what the pod has."""
    if gang.generated:
        return f"Write the task groups by hand, {f'and {step}' if step else 'with it'}"
    return sentence(step or "copy it into the group")


def _is_pinned(pod_set: PodSet) -> bool:
    """Every pod has a nodeName once it is bound. For an automatic gang, underivable-gang reports it."""
    subject = pod_set.subject
    is_saved = subject.written.get("status") or dig(subject.written, "metadata", "uid")
    is_live = is_saved or subject.provenance.application != "unknown"
    return bool(pod_set.spec["nodeName"]) and not (subject.is_pod and is_live) and keys.GANG not in pod_set.annotations


def _pinned(pod_set: PodSet) -> Problem:
    text = f"nodeName makes {pod_set.label} bypass the scheduler"
    outcome = "it would not wait for its gang, nor use a placeholder"
    remediation = "Select the node with a nodeSelector on kubernetes.io/hostname, in the pod and in its group"
    return Problem(
        (*pod_set.path, "spec", "nodeName"), text, remediation, on_key=True, subject=pod_set.subject, outcome=outcome
    )


def _node_selection(pod_set: PodSet, group: Group) -> Iterator[Problem]:
    for field, compare in _COMPARISONS.items():
        written, declared = pod_set.spec.get(field), group.fields.get(field)
        # A template on the group's side may well render to what the pod has.
        if written and written != declared and not pod_set.holds_unknown(declared):
            yield from compare(pod_set, group)


def _lacks(pod_set: PodSet, group: Group, what: str) -> str:
    return f"{pod_set.label} has {what}, which {group.label} lacks"


def _extend(path: Path, entries: Iterable[tuple[str | int, Any]]) -> Fix:
    """Entry by entry, since the decoded field lacks whatever the scheduler ignores in it."""
    return Fix(tuple(Edit("add", (*path, key), value) for key, value in entries))


def _selector(pod_set: PodSet, group: Group) -> Iterator[Problem]:
    wanted, declared = mapping(pod_set.spec.get("nodeSelector")), mapping(group.fields.get("nodeSelector"))
    terms = [expressions(term) for term in required_terms(group.fields)]
    missing = {
        key: string(value)
        for key, value in wanted.items()
        if declared.get(key) != string(value)
        and not pod_set.is_unknown(key + string(value))
        and not (terms and all((key, "In", frozenset([string(value)])) in term for term in terms))
    }
    if missing:
        what = "the nodeSelector " + listing((f"{plain(key)}={plain(value)}" for key, value in missing.items()), 2)
        path = (*group.path, "nodeSelector")
        text = f"{_lacks(pod_set, group, what)}; placeholders may hold nodes that it cannot use"
        if clashes := [f"{plain(key)}={plain(declared[key])}" for key in missing if key in declared]:
            yield Problem(path, text, f"make the two agree; the group has {listing(clashes, 2)}")
        else:
            yield Problem(path, text, "", _extend(path, missing.items()) if declared else fix("add", path, missing))


def _tolerations(pod_set: PodSet, group: Group) -> Iterator[Problem]:
    entries = sequence(group.fields.get("tolerations"))
    declared = list(filter(None, entries))
    missing = []
    for toleration in sequence(pod_set.spec.get("tolerations"))[:_MOST_COMPARED]:
        if type(toleration) is not dict or is_added_toleration(toleration, group.size) or toleration in declared:
            continue
        if pod_set.holds_unknown(toleration) or toleration.get("effect") == "PreferNoSchedule":
            continue
        key = string(toleration.get("key"))
        value = None if toleration.get("operator") == "Exists" else string(toleration.get("value"))
        if not any(tolerates(each, key, value, toleration.get("effect")) for each in declared):
            missing.append(toleration)
    if missing:
        what = "a toleration for " + listing((quote(each.get("key") or "every taint") for each in missing), 2)
        path = (*group.path, "tolerations")
        text = f"{_lacks(pod_set, group, what)}; placeholders cannot hold the tainted nodes"
        repair = _extend(path, enumerate(missing, len(entries))) if entries else fix("add", path, missing)
        yield Problem(path, text, "", repair)


def _affinity(pod_set: PodSet, group: Group) -> Iterator[Problem]:
    wanted = [expressions(term) for term in required_terms(pod_set.spec)]
    if not 0 < sum(map(len, wanted)) + len(wanted) <= _MOST_COMPARED or pod_set.holds_unknown(wanted):
        return
    if not stays_within(group, required_terms(pod_set.spec)):
        path = (*group.path, "affinity")
        text = f"{_lacks(pod_set, group, 'a required node affinity')}; placeholders may hold nodes that it cannot use"
        own, pods = dig(group.fields, "affinity", "nodeAffinity"), pod_set.spec["affinity"]["nodeAffinity"]
        if own is None:
            yield Problem(path, text, "", fix("add", (*path, "nodeAffinity"), pods))
        elif REQUIRED not in own:
            yield Problem(path, text, "", fix("add", (*path, "nodeAffinity", REQUIRED), pods[REQUIRED]))
        else:
            yield Problem(path, text, "add the pod's requirements to each of the group's own terms")


_Term = list[tuple[str, str, frozenset[str]]]


def stays_within(group: Group, terms: list[Json]) -> bool:
    """Whether each node that its placeholders may take meets one of these terms."""
    wanted, selector = [expressions(term) for term in terms], mapping(group.fields.get("nodeSelector"))
    alternatives = [expressions(term) for term in required_terms(group.fields)] or [[]]
    return all(any(_implies(selector, each, term) for term in wanted) for each in alternatives)


def _implies(selector: Json, declared: _Term, wanted: _Term) -> bool:
    """Whether every node that meets the group's selector and term meets the pod's term."""
    pinned = {key: values for key, operator, values in declared if operator == "In"}
    pinned |= {key: frozenset([string(value)]) for key, value in selector.items()}
    return all(
        (key, operator, values) in declared
        or (key in pinned and all(satisfies(each, operator, values) for each in pinned[key]))
        for key, operator, values in wanted
    )


_COMPARISONS = {"nodeSelector": _selector, "tolerations": _tolerations, "affinity": _affinity}

RULE: Rule = Rule(
    name="placement-mismatch",
    severity="warning",
    summary="The pod has a selector, toleration, required affinity or host port that its task group lacks.",
    why="""YuniKorn places a placeholder by the fields of its group alone, and then gives its node to a real pod.
    Without the pod's selector and tolerations, placeholders reserve nodes that the pods cannot use, or miss the
    nodes that they need. A pod with a nodeName bypasses the scheduler, and replaces no placeholder.

    If two placeholders share a node, their pods do too, in spite of an anti-affinity or a hostPort. Give the
    placeholders a label of their own, and give the group an anti-affinity to that label; `--fix --unsafe-fixes`
    writes both. Do not copy the pods' own labels and anti-affinity, since the placeholders would then block the
    real pods.""",
    example='# the pod has nodeSelector: {pool: gpu}\n{"name": "workers", ...}',
    instead='{"name": "workers", "nodeSelector": {"pool": "gpu"}, ...}',
    on_gang=check,
)
