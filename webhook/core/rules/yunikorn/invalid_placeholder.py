from collections.abc import Iterator
from functools import lru_cache

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import closest, plain, quote
from webhook.core.k8s import names, quantity
from webhook.core.k8s.podvalidation import invalid_fields
from webhook.core.model.context import Context
from webhook.core.model.declaration import Amount, Declaration, Group
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule
from webhook.core.schedulers.yunikorn.pods import app_id_path

_OUTCOME = "the API server would refuse the placeholders, so there would be no gang"
_STANDARD_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_USUAL_MISTAKES = {"vcore": "cpu", "mem": "memory", "gpu": "nvidia.com/gpu"}
_NAME_REMEDIATION = "Use lower-case letters, digits and '-'"


def check(declaration: Declaration) -> Iterator[Problem]:
    for group in declaration.groups:
        for problem in _invalid(group):
            field = "" if problem.path == ("name",) else f"in {problem.path[0]}, "
            fact = f"{group.label}: {field}{problem.fact}"
            yield problem._replace(path=group.path + problem.path, fact=fact, outcome=_OUTCOME, drops_gang=True)


def _invalid(group: Group) -> Iterator[Problem]:
    if not _fits_pod_name(group.name[:20]):
        yield Problem(("name",), "its name cannot be part of a pod's name", _NAME_REMEDIATION)
    for amount in group.amounts:
        if amount.name not in _STANDARD_RESOURCES:
            yield from _resource(amount, group)
    yield from invalid_fields(group.fields)


@lru_cache(maxsize=256)
def _fits_pod_name(part: str) -> bool:
    return names.is_subdomain(f"tg-{part}-x")


def _resource(amount: Amount, group: Group) -> Iterator[Problem]:
    name, path = amount.name, ("minResource", amount.name)
    # An empty name is skipped, and resource-collision reports the others.
    if name in ("", "pods") or (name == "vcore" and "cpu" in group.by_name):
        return
    if amount.is_template and "$_" in name:
        return
    if not _is_container_resource(name):
        guess = meant_resource(name)
        remediation = (
            f"Write {guess}" if guess else "Use cpu, memory, ephemeral-storage, hugepages-* or a name with a domain"
        )
        # vcore counts in thousandths, so renaming it would multiply the amount.
        is_typo = guess and guess not in group.by_name and name != "vcore"
        repair = fix("rename", (*group.path, *path), guess) if is_typo else None
        yield Problem(path, f"{quote(name)} is not a container resource", remediation, repair, on_key=True)
    elif names.is_extended_resource(name) and quantity.milli_units(amount.nanos or 0) % 1000:
        yield Problem(path, f"{plain(name)} {quote(amount.text)} is a fraction", "Write a whole number")
    elif name.startswith("hugepages-"):
        yield from _huge_pages(amount, group)


def meant_resource(name: str) -> str | None:
    """What a name that no container can request was most likely meant to be."""
    if name in _STANDARD_RESOURCES or _is_container_resource(name):
        return None
    return _USUAL_MISTAKES.get(name) or closest(name, _STANDARD_RESOURCES)


def _is_container_resource(name: str) -> bool:
    if names.is_extended_resource(name):
        return (
            not name.startswith("requests.")
            and names.is_qualified_name(name)
            and names.is_qualified_name(f"requests.{name}")
        )
    return names.is_qualified_name(name) and ("/" in name or name.startswith("hugepages-"))


def _huge_pages(amount: Amount, group: Group) -> Iterator[Problem]:
    path = ("minResource", amount.name)
    try:
        page, fraction = divmod(quantity.parse(amount.name.removeprefix("hugepages-")), quantity.NANO)
    except quantity.QuantityError:
        page = fraction = 0
    if page <= 0 or fraction or quantity.whole_units(amount.nanos or 0) % page:
        yield Problem(
            path,
            f"{plain(amount.name)} {quote(amount.text)} is not a whole number of pages",
            "Write a multiple of the page size",
        )
    if "cpu" not in group.by_name and "memory" not in group.by_name:
        yield Problem(path, "huge pages stand without cpu or memory", "Add cpu or memory", on_key=True)


def check_identity(gang: Gang, context: Context) -> Iterator[Problem]:
    """The application id and the queue become the placeholders' labels, and the id part of their name."""
    if not gang.declaration.groups:
        return
    pod_set = gang.declarers[0]
    app_id, queue = gang.app_id, gang.named_queue
    if not (names.is_label_value(app_id) and _fits_pod_name(app_id[:28])) and not pod_set.is_unknown(app_id):
        text = f"the application id {quote(app_id)} cannot be part of a pod's name and labels"
        yield Problem(app_id_path(pod_set), text, f"{_NAME_REMEDIATION}, 63 at most").dropping_gang(_OUTCOME)
    if not names.is_label_value(queue) and not pod_set.is_unknown(queue):
        text = f"the queue {quote(queue)} is not a valid label value"
        yield Problem(gang.queue_path, text, "Name a queue that a label can hold").dropping_gang(_OUTCOME)


RULE: Rule = Rule(
    name="invalid-placeholder",
    severity="error",
    summary="The API server would refuse the placeholder pods.",
    why="""YuniKorn copies a group's name, resources, labels and placement, and the application's id and
    queue, into placeholder pods without checking them. If one placeholder cannot be created, the
    application runs without a gang. On what KubeRay generates this is a warning.""",
    example='{"name": "GPU_Workers", "minMember": 2, "minResource": {"gpu": 1}}',
    instead='{"name": "gpu-workers", "minMember": 2, "minResource": {"nvidia.com/gpu": 1}}',
    voids_ask=True,
    on_declaration=check,
    on_gang=check_identity,
    on_workload=lambda view: view.noticed("invalid-placeholder"),
)
