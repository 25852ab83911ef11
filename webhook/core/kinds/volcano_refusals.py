"""The Volcano Jobs that never get a pod: Volcano's webhook rejects them, or its controller fails on them."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from webhook.core.base.problem import Problem
from webhook.core.base.shapes import Json, Path, dig, string
from webhook.core.base.text import closest, quote
from webhook.core.model.podset import PodSet
from webhook.core.schedulers.volcano.gang_apis import JOB

# Each plugin's leading task, which is also its flag and that flag's default, and what comes of its absence.
_LEADING_TASKS = {"ray": ("head", "Volcano would never create a pod"), "mpi": ("master", JOB.outcomes.duplicate)}


def refusal_of(root: Path, spec: Json, tasks: list[PodSet], final: bool) -> Problem | None:
    if not tasks:
        return _without_tasks(root, spec, final)
    return _without_leader(root, spec, tasks) or _refused_order(tasks)


def _without_tasks(root: Path, spec: Json, final: bool) -> Problem | None:
    if spec.get("tasks"):  # a template
        return None
    stray = next((key for key in spec if key in ("template", "containers") or closest(key, ("tasks",), 0.8)), None)
    path, remediation = (*root, stray) if stray else root, "List each pod template under tasks, with its replicas"
    problem = Problem(path, "the Job has no tasks", remediation, on_key=True, outcome=JOB.outcomes.duplicate)
    return problem if final or stray else problem.doubted("unless this is only a patch")


def _without_leader(root: Path, spec: Json, tasks: list[PodSet]) -> Problem | None:
    names = [task.name for task in tasks]
    for plugin, (role, outcome) in _LEADING_TASKS.items():
        arguments = dig(spec, "plugins", plugin)
        if type(arguments) is not list or tasks[0].holds_unknown([arguments, names]):
            continue
        if (name := _flag(role, list(map(string, arguments)))) not in names:
            fact = f"the {plugin} plugin needs a task named {quote(name)}, and the Job has none"
            remediation = f"Add that task, or name one of the others in --{role}"
            return Problem((*root, "plugins", plugin), fact, remediation, on_key=True, outcome=outcome)
    return None


def _flag(name: str, arguments: list[str]) -> str:
    """Its last value, written in any of Go's ways. By default that is the flag's own name."""
    words = [word for each in arguments for word in each.split("=", 1)]
    values = [value for flag, value in pairwise(words) if flag in (f"-{name}", f"--{name}")]
    return values[-1] if values else name


def _refused_order(tasks: list[PodSet]) -> Problem | None:
    """Volcano's webhook sorts the tasks by dependsOn, and takes no Job for which that fails."""
    awaited = {task.name: task.start.after for task in tasks}
    if not any(awaited.values()) or len(awaited) < len(tasks):
        return None
    paths = {task.name: (*task.path[:-1], "dependsOn", "name") for task in tasks}
    is_unknown, outcome = tasks[0].is_unknown, JOB.outcomes.duplicate
    are_all_named = not any(map(is_unknown, awaited))
    for name, others in awaited.items():
        times = Counter(others)
        for index, other in enumerate(others):
            path, said = (*paths[name], index), f"task {quote(name)} depends on {quote(other)}"
            if other not in awaited and are_all_named and not is_unknown(other):
                meant = closest(other, [each for each in awaited if each != name][:100])
                remediation = f"Write {quote(meant)}" if meant else "Name one of the Job's tasks, or remove it"
                return Problem(path, f"{said}, which is not a task", remediation, outcome=outcome)
            if times[other] > 1:
                return Problem(path, f"{said} more than once", "Name it once", outcome=outcome)
    try:
        TopologicalSorter(awaited).prepare()
    except CycleError as error:
        name = error.args[1][0]
        text = f"task {quote(name)} waits for itself, as dependsOn forms a cycle"
        return Problem(paths[name], text, "Remove a dependency", outcome=outcome)
    return None
