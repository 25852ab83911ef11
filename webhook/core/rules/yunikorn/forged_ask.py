from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import plain, quote
from webhook.core.rules.rule import Rule, WorkloadView
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.ask import ask_annotations


def check(view: WorkloadView) -> Iterator[Problem]:
    # On a template the annotation does no harm: mutation overwrites it on each pod.
    if not view.workload.subject.is_pod:
        return
    pod_set = view.workload.pod_sets[0]
    # Among live pods, the first one's gang stands for all that declare the same.
    gangs = view.gangs or (view.joined if pod_set.annotation(keys.TASK_GROUPS) else [])
    written = [key for key in keys.ASK_ANNOTATIONS if key in pod_set.annotations]
    if not written or (gangs and gangs[0].declaration.templated):
        return
    computed = ask_annotations(gangs[0] if gangs else None)
    for key in written:
        if pod_set.annotations[key] != computed.get(key):
            truth = (
                f"the task groups give {plain(computed[key])}"
                if key in computed
                else "the pod has no valid task groups"
            )
            text = f"{key} is {quote(pod_set.annotations[key])}, but {truth}"
            path = pod_set.path_of(key)
            yield Problem(path, text, "Remove it; gangcheck writes it", fix("remove", path, safe=True))


RULE: Rule = Rule(
    name="forged-ask",
    severity="error",
    summary="A pod's ask annotation differs from the ask that its task groups give.",
    why="""Dashboards and policies trust `gangcheck.io/placeholder-ask`. Mutation overwrites a wrong one, so
    at validation a difference means that something changed the pod afterwards.""",
    example="gangcheck.io/placeholder-ask: '{\"pods\":1}'",
    instead="# Leave the annotation out.",
    on_workload=check,
)
