"""The matchConditions: which requests reach gangcheck, and which of those are refused while it is down.

A condition that errors refuses the object. So each one is bounded in cost, and what is too large to look
through goes to the webhook that fails open.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from webhook.chart.cel import MOST_ENTRIES, TOO_MANY, block, literal, reach, when
from webhook.core import interest
from webhook.core.k8s.names import LONGEST_KEY
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.kinds.registry import KINDS
from webhook.core.model import keys
from webhook.core.model.keys import shared_id
from webhook.core.model.kind import Kind, Switch
from webhook.core.model.scheduler import Scheduler
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

_LONGEST_MATCHED = 150
# The API server allows one expression a cost of 1,000,000. This much may go to matching keys.
_MATCHING_COST = 400_000


class Conditions(NamedTuple):
    relevant: str  # it may have a finding, and something that a verdict reads is new or has changed
    closed: str  # it declares a gang anew, and is no part of work that was admitted earlier


def _keys(of: Callable[[Scheduler], Iterable[str]], prefixes: Sequence[str] = ()) -> str:
    lists = [
        when([each], "".join(f"'{prefix}{key}', " for prefix in ("", *prefixes) for key in dict.fromkeys(of(each))))
        for each in SCHEDULERS.values()
    ]
    return f"[{''.join(lists)}]"


def _pod_has_annotation(of: Callable[[Scheduler], Iterable[str]]) -> str:
    """Spelt out, since a loop would cost every pod three times as much."""
    tests = [
        when([each], "".join(f"'{key}' in object.metadata.annotations ||\n" for key in of(each)))
        for each in SCHEDULERS.values()
    ]
    return f"has(object.metadata.annotations) && {block(''.join(tests) + 'false')}"


def _declaring(scheduler: Scheduler) -> Iterable[str]:
    return scheduler.keys.declaring


def _patched(scheduler: Scheduler) -> Iterable[str]:
    return _declaring(scheduler) if any(form.has_placeholders for form in scheduler.forms) else ()


def _pattern_of(scheduler: Scheduler) -> str:
    known = scheduler.keys
    rest = [
        key for key in interest.telling_keys(scheduler) if not (known.resembles(key) or key.startswith(keys.OWN_PREFIX))
    ]
    return "".join(f"|{part}" for part in (known.near_miss, *(literal(key) + "$" for key in rest)) if part)


def _look_alikes_of(scheduler: Scheduler) -> str:
    return "".join(f"|{each.look_alikes}" for each in scheduler.keys.spellings)


def _has_telling_key(
    keyed: str, times: str, prefixes: Sequence[str] = (), look_alikes: bool = True, are_valid: bool = False
) -> str:
    """Of a mapping, where `times` such mappings share the cost. Valid keys have a bounded length already."""
    patterns = [(each, _pattern_of(each) + _look_alikes_of(each) * look_alikes) for each in SCHEDULERS.values()]
    lead = f"(?i)^({'|'.join(map(literal, prefixes))})?(" if prefixes else "(?i)^("
    lead += literal(keys.OWN_PREFIX)
    length = len(lead) + sum(len(part) for _, part in patterns)
    # CEL's own price for a match, and some for the loop around it.
    most = _MATCHING_COST // (((LONGEST_KEY if are_valid else _LONGEST_MATCHED) // 10 + 1) * (length // 4 + 1) + 20)
    pattern = lead + "".join(when([each], part) for each, part in patterns) + ")"
    is_long = "" if are_valid else f"size(k) > {_LONGEST_MATCHED} || "
    return f"size({keyed}) * {times} > {most} ||\n{keyed}.exists(k, {is_long}k.matches('{pattern}'))"


def _is_owned(by_any_controller: bool) -> str:
    """What a checked object makes was admitted with it."""
    names = sorted({kind.name for kind in KINDS.values()})
    test = f"owner.?kind.orValue('') in {names}" + " || owner.?controller.orValue(false)" * by_any_controller
    return (
        f"has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= {MOST_ENTRIES} &&\n"
        f"object.metadata.ownerReferences.exists(owner, {test})"
    )


def _differs(field: str) -> str:
    return f"object{field} != oldObject{field}"


_POD_CHANGED = block(
    f"oldObject == null || {_differs('.?spec')} || {_keys(interest.read_keys)}.exists(k,\n"
    f"  {_differs('.metadata.?labels[?k]')} ||\n  {_differs('.metadata.?annotations[?k]')})"
)
# Volcano's scheduler writes a PodGroup's status with the whole object, and respells its spec: 1 as "1", 0.5 as "500m".
_STATUS_IS_WRITTEN = f"oldObject != null && has(object.status) && {_differs('.?status')}"


def for_mutation() -> str:
    return f"{_pod_has_annotation(_patched)} && {_POD_CHANGED}"


def _pod_keys(look_alikes: bool) -> str:
    fields = [f"object.metadata.{field}" for field in ("annotations", "labels")]
    tests = {each: _has_telling_key(each, "2", look_alikes=look_alikes, are_valid=True) for each in fields}
    return block(" ||\n".join(f"has({each}) && {block(test)}" for each, test in tests.items()))


def _or_lacks_automatic_gang() -> str:
    """Mutation fails open, and such a pod must not run ungrouped: whoever owns it, its controller has to try again.

    Only validation can tell whether a pod has outgrown what a first invocation gave it.
    """
    labels, annotations = "object.metadata.?labels", "object.metadata.?annotations"
    places = [f"{labels}[?'{keys.APP_ID}']", f"{annotations}[?'{keys.APP_ID}']"]
    places += [f"{labels}[?'{key}']" for key in keys.APP_ID_LABELS]
    ids = ",\n  ".join(f"{place}.orValue('')" for place in places)
    shared = "'" + shared_id("' + request.namespace + '") + "'"
    lacks = (
        f"'{keys.DERIVED}' in object.metadata.annotations ||\n"
        f"{annotations}[?'{keys.TASK_GROUPS}'].orValue('') == '' ||\n"
        f"object.?spec.?schedulerName.orValue('') in ['', '{DEFAULT_SCHEDULER}'] ||\n"
        f"[{ids}\n"
        f"].all(id, id == '' || id.endsWith('{keys.UNIQUE_ID_SUFFIX}') ||\n"
        f"  id == {shared} || size(id) == 63 && ({shared}).startsWith(id))"
    )
    return when([YUNIKORN], f" ||\n'{keys.GANG}' in object.metadata.annotations && oldObject == null && {block(lacks)}")


def for_pods() -> Conditions:
    """Kept short, since the API server works these out for every pod."""
    # Controllers put the keys that have look-alikes on every pod of theirs. Those were seen on the owner.
    telling = f"has(object.metadata.ownerReferences) ? {_pod_keys(look_alikes=False)} : {_pod_keys(look_alikes=True)}"
    marks = _keys(lambda each: filter(None, [each.keys.placeholder_mark]))
    declares = (
        f"{_keys(_declaring)}.exists(k, k in object.metadata.annotations &&\n"
        f"  (oldObject == null || {_differs('.metadata.?annotations[?k]')})) &&\n"
        f"!{marks}.exists(k, object.metadata.annotations[?k].orValue('') == 'true') &&\n"
        f"!{block(_is_owned(by_any_controller=False))}"
    )
    closed = f"{_pod_has_annotation(_declaring)} && {block(declares + _or_lacks_automatic_gang())}"
    return Conditions(f"{block(telling)} && {_POD_CHANGED}", closed)


def for_workloads(kinds: Sequence[Kind]) -> Conditions:
    are_gangs = all(kind.is_gang for kind in kinds)
    prefixes = list(dict.fromkeys(prefix for kind in kinds for prefix in kind.setting_prefixes))
    holders = block("[o.metadata]" + _by_kind(kinds, _holders))
    switched, hinted = (block("[]" + _by_kind(kinds, partial(_switches, are_hints))) for are_hints in (False, True))
    fields = [".?spec"] if are_gangs else [".?spec", ".metadata.?labels", ".metadata.?annotations"]
    changed = " ||\n".join(["oldObject == null", *map(_differs, fields)])
    telling = (
        f"[{holders}].exists(holders, holders.exists(h, h == {TOO_MANY} || type(h) == map &&\n"
        f"['annotations', 'labels'].exists(f, f in h && type(h[f]) == map && "
        f"{block(_has_telling_key('h[f]', '2 * size(holders)', prefixes))})))"
    )
    declared = (
        f"{holders}.map(h, type(h) == map && type(h.?annotations.orValue(0)) == map,\n"
        f"  {_keys(_declaring, prefixes)}.map(k, k in h.annotations, [dyn(k), h.annotations[k]])\n"
        f").map(found, size(found) > 0, dyn(found)) + {switched}"
    )
    fatal = block("[]" + _by_kind(kinds, _negative_amounts))
    is_admitted = block(_is_owned(are_gangs)) + f" || {_STATUS_IS_WRITTEN}" * are_gangs
    closed = (
        f"[[object, oldObject].map(o, o == null ? [] : {declared})\n"
        "].exists(sides, sides[0].exists(found, !(found in sides[1]))) &&\n"
        f"(!({is_admitted}) || [object].exists(o, size({fatal}) > 0))"
    )
    return Conditions(f"{block(changed)} && [object].exists(o, size({switched} + {hinted}) > 0 || {telling})", closed)


_Lists = list[tuple[Scheduler | None, str]]


def _by_kind(kinds: Sequence[Kind], lists_of: Callable[[Kind], _Lists]) -> str:
    """Adds the lists of the request's kind. One that names a scheduler goes with that scheduler's switch."""
    alike: dict[tuple[tuple[Scheduler, ...], str], list[str]] = {}
    for kind in kinds:
        lists = "".join(when([only], f" +\n  {each}") if only else f" +\n  {each}" for only, each in lists_of(kind))
        if lists:
            alike.setdefault((kind.schedulers, lists), []).append(f"{kind.group}/{kind.name}")
    return "".join(
        when(schedulers, f" +\n(request.kind.group + '/' + request.kind.kind in {names} ? []{lists} : [])")
        for (schedulers, lists), names in alike.items()
    )


def _holders(kind: Kind) -> _Lists:
    settings = [f"{reach(pattern)}.map(n, dyn({{'annotations': n}}))" for pattern in kind.settings]
    return [(None, each) for each in (*map(reach, (*kind.templates, *kind.strays)), *settings)]


def _switches(are_hints: bool, kind: Kind) -> _Lists:
    return [(each.scheduler, _switched(each)) for each in kind.switches if each.is_hint == are_hints]


def _switched(switch: Switch) -> str:
    value = f"n['{switch.key}']"
    test = f"type(n) == map && '{switch.key}' in n" + f" && {value} == '{switch.value}'" * bool(switch.value)
    return f"{reach(switch.holder)}.map(n, {test}, dyn({value if switch.is_declaration else repr(switch.key)}))"


def _negative_amounts(kind: Kind) -> _Lists:
    is_negative = (
        "type(n[k]) == string ? n[k].startsWith('-') : (type(n[k]) == int || type(n[k]) == double) && n[k] < 0"
    )
    test = f"type(n) == map && (size(n) > {MOST_ENTRIES} || n.exists(k, {is_negative}))"
    return [(None, f"{reach(kind.fatal_amounts)}.filter(n, {test})")] if kind.fatal_amounts else []
