"""The matchConditions: which requests reach gangcheck, and which of those are refused while it is down.

A condition that errors refuses the object. So each one is bounded in cost, and what is too large to look
through goes to the webhook that fails open. The API server's time to compile a condition grows with the square of
its length, so they are kept short, and gangcheck itself looks through the custom resources, which are few.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from webhook.chart.cel import MOST_ENTRIES, Walk, block, literal, value_at, when
from webhook.core import prefilter
from webhook.core.base.patterns import Pattern
from webhook.core.derivation.attempts import GARBAGE_COLLECTORS
from webhook.core.k8s.names import LONGEST_KEY
from webhook.core.k8s.pods import DEFAULT_SCHEDULER
from webhook.core.kinds.registry import KINDS
from webhook.core.model.keys import OWN_PREFIX
from webhook.core.model.kind import Kind, OptInField
from webhook.core.model.scheduler import Scheduler
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.application import shared_id
from webhook.core.schedulers.yunikorn.scheduler import YUNIKORN

# The API server allows one expression a cost of 1,000,000. This much may go to matching keys.
_MATCHING_COST = 400_000
_REQUESTED_KIND = "request.kind.group + '/' + request.kind.kind"

_Tests = list[tuple[Scheduler, str]]


class Conditions(NamedTuple):
    relevant: str  # it may have a finding, and something that a verdict reads is new or has changed
    closed: str = ""  # it declares a gang anew, and is no part of work that was admitted earlier
    mutated: str = ""
    deleted: str = ""  # the deletions that enforcement sees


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
    return _declaring(scheduler) if any(gang_api.has_placeholders for gang_api in scheduler.gang_apis) else ()


def _pattern_of(scheduler: Scheduler) -> str:
    known = scheduler.keys
    rest = [
        key for key in prefilter.telling_keys(scheduler) if not (known.resembles(key) or key.startswith(OWN_PREFIX))
    ]
    return "".join(f"|{part}" for part in (known.near_miss, *(literal(key) + "$" for key in rest)) if part)


def _look_alikes_of(scheduler: Scheduler) -> str:
    return "".join(f"|{each.look_alikes}" for each in scheduler.keys.spellings)


def _telling_test(look_alikes: bool = True) -> tuple[str, int]:
    """A test of the key `k`, and how many keys one expression can afford to test."""
    patterns = [(each, _pattern_of(each) + _look_alikes_of(each) * look_alikes) for each in SCHEDULERS.values()]
    lead = f"(?i)^({literal(OWN_PREFIX)}"
    length = len(lead) + sum(len(part) for _, part in patterns)
    # CEL's own price for a match, and some for the loop around it.
    most = _MATCHING_COST // ((LONGEST_KEY // 10 + 1) * (length // 4 + 1) + 20)
    return f"k.matches('{lead}{''.join(when([each], part) for each, part in patterns)})')", most


def _is_owned(by_any_controller: bool) -> str:
    """Whether a kind that gangcheck checks owns the object. If so, the object was admitted with its owner."""
    names = sorted({kind.name for kind in KINDS.values()})
    test = f"owner.?kind.orValue('') in {names}" + " || owner.?controller.orValue(false)" * by_any_controller
    return (
        f"has(object.metadata.ownerReferences) && size(object.metadata.ownerReferences) <= {MOST_ENTRIES} &&\n"
        f"object.metadata.ownerReferences.exists(owner, {test})"
    )


def _differs(field: str) -> str:
    return f"object{field} != oldObject{field}"


_POD_CHANGED = block(
    f"oldObject == null || {_differs('.?spec')} || {_keys(prefilter.read_keys)}.exists(k,\n"
    f"  {_differs('.metadata.?labels[?k]')} ||\n  {_differs('.metadata.?annotations[?k]')})"
)
# Volcano's scheduler writes a PodGroup's status with the whole object, and respells its spec: 1 as "1", 0.5 as "500m".
_STATUS_IS_WRITTEN = f"oldObject != null && has(object.status) && {_differs('.?status')}"


# Automatic gangs are left out, since their pods need a webhook with time to read the owner.
_IS_PLACEHOLDER = block(
    f"object.metadata.?annotations[?'{keys.PLACEHOLDER}'].orValue('') == 'true' &&\n"
    f"!('{keys.GANG}' in object.metadata.annotations) && object.metadata.?labels[?'{keys.APP_ID}'].hasValue()"
)
_UNLESS_PLACEHOLDER = when([YUNIKORN], f" && !{_IS_PLACEHOLDER}")


def _pod_keys(look_alikes: bool) -> str:
    fields = [f"object.metadata.{field}" for field in ("annotations", "labels")]
    is_telling, most = _telling_test(look_alikes)
    tests = {each: f"size({each}) > {most // len(fields)} ||\n{each}.exists(k, {is_telling})" for each in fields}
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
    changed = _POD_CHANGED + _UNLESS_PLACEHOLDER
    return Conditions(f"{block(telling)} && {changed}", closed, f"{_pod_has_annotation(_patched)} && {changed}")


def for_placeholders() -> Conditions:
    is_new = f"{_IS_PLACEHOLDER} && {_POD_CHANGED}"
    is_collected = (
        f"request.userInfo.username in {GARBAGE_COLLECTORS} &&\n"
        f"oldObject.metadata.?annotations[?'{keys.PLACEHOLDER}'].hasValue()"
    )
    return Conditions(is_new, mutated=is_new, deleted=is_collected)


def for_workloads(kinds: Sequence[Kind]) -> Conditions:
    are_gangs = all(kind.is_gang for kind in kinds)
    fields = [".?spec"] if are_gangs else [".?spec", ".metadata.?labels", ".metadata.?annotations"]
    relevant = block(" ||\n".join(["oldObject == null", *map(_differs, fields)]))
    if not any(kind.is_custom for kind in kinds):
        relevant += f" && {_shows_sign_of_gang(kinds)}"
    is_new_work = f"!{block(_is_owned(are_gangs) + f' || {_STATUS_IS_WRITTEN}' * are_gangs)}"
    if negative := _by_kind(kinds, _negative_amounts):
        is_new_work = block(f"{is_new_work} || [object].exists(o, false{negative})")
    switched = _by_kind(kinds, lambda kind: _switches(kind, _is_opted_in_anew, are_hints=False))
    return Conditions(relevant, f"{is_new_work} && {block(_is_annotated_anew(kinds) + switched)}")


def _shows_sign_of_gang(kinds: Sequence[Kind]) -> str:
    """For Kubernetes' own kinds. Their schemas are strict, so one list of paths serves them all."""
    holders = dict.fromkeys(each for kind in kinds for each in (("metadata",), *kind.templates, *kind.outer_metadata))
    paths = [(*each, field) for each in holders for field in ("annotations", "labels")]
    mappings = "".join(f"{value_at(each, is_typed=True)},\n" for each in paths)
    is_telling, most = _telling_test()
    hinted = _by_kind(kinds, lambda kind: _switches(kind, _is_opted_in, are_hints=True))
    telling = (
        f"[[{mappings}].filter(m, m != 0)].exists(found, found.map(m, size(m)).sum() > {most} ||\n"
        f"found.exists(m, m.exists(k, {is_telling})))"
    )
    return f"[object].exists(o, {telling}{hinted})"


def _annotation_holders(kind: Kind) -> list[Pattern]:
    return [*((*each, "annotations") for each in (("metadata",), *kind.templates)), *kind.settings]


def _is_annotated_anew(kinds: Sequence[Kind]) -> str:
    """Some template has a declaration that no template at that path had before."""
    walk = Walk([each for kind in kinds for each in _annotation_holders(kind)])
    table = "".join(
        when(kind.schedulers, f"\n  '{_name_of(kind)}': [{', '.join(map(walk.steps_of, _annotation_holders(kind)))}],")
        for kind in kinds
    )
    prefixes = list(dict.fromkeys(prefix for kind in kinds for prefix in kind.setting_prefixes))
    declared = f"{_keys(_declaring, prefixes)}.map(k, k in n, [dyn(k), n[k]])"
    return (
        f"{{ // Where each kind holds annotations, as steps from its root.{table}\n}}"
        f"[{_REQUESTED_KIND}].exists(path, [path.split('/')].exists(p, [[object, oldObject].map(o, "
        f"{walk.from_object()}\n  .map(n, type(n) == map, {declared})\n"
        ")].exists(sides, sides[0].exists(found, size(found) > 0 && !(found in sides[1])))))"
    )


def _name_of(kind: Kind) -> str:
    return f"{kind.group}/{kind.name}"


def _by_kind(kinds: Sequence[Kind], tests_of: Callable[[Kind], _Tests]) -> str:
    """Alternatives for the request's kind, each under its scheduler's switch."""
    names: dict[tuple[Scheduler, str], list[str]] = {}
    for kind in kinds:
        for test in tests_of(kind):
            names.setdefault(test, []).append(_name_of(kind))
    schedulers: dict[str, list[Scheduler]] = {}
    for (scheduler, text), listed in names.items():
        schedulers.setdefault(f" ||\n{_REQUESTED_KIND} in {listed} && {text}", []).append(scheduler)
    return "".join(when(on, text) for text, on in schedulers.items())


def _switches(kind: Kind, test: Callable[[Kind, OptInField], str], are_hints: bool) -> _Tests:
    return [(each.scheduler, test(kind, each)) for each in kind.opt_in_fields if each.is_hint == are_hints]


def _is_opted_in(kind: Kind, opt_in: OptInField) -> str:
    holder = value_at(opt_in.holder, is_typed=not kind.is_custom)
    has_value = f" && n['{opt_in.key}'] == '{opt_in.value}'" * bool(opt_in.value)
    return f"[{holder}].exists(n, type(n) == map && '{opt_in.key}' in n{has_value})"


def _is_opted_in_anew(kind: Kind, opt_in: OptInField) -> str:
    path = "".join(f".?{key}" for key in (*opt_in.holder, opt_in.key))
    was = "" if not opt_in.is_declaration else f" && !({_differs(path)})"
    is_on = _is_opted_in(kind, opt_in)
    return f"[[object, oldObject].map(o, o != null && {is_on})].exists(on, on[0] && !(on[1]{was}))"


def _negative_amounts(kind: Kind) -> _Tests:
    is_negative = (
        "type(n[k]) == string ? n[k].startsWith('-') : (type(n[k]) == int || type(n[k]) == double) && n[k] < 0"
    )
    test = f"type(n) == map && (size(n) > {MOST_ENTRIES} || n.exists(k, {is_negative}))"
    amounts = f"[{value_at(kind.fatal_amounts, is_typed=False)}].exists(n, {test})"
    return [(each, amounts) for each in kind.schedulers if kind.fatal_amounts]
