"""What a rule is made of."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from webhook.core.base.problem import Problem
from webhook.core.model.context import Context
from webhook.core.model.declaration import TASK_GROUPS, Declaration, Form
from webhook.core.model.finding import Severity
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload


class Rule(NamedTuple):
    name: str
    severity: Severity
    summary: str
    why: str
    example: str
    instead: str
    covers: tuple[Form, ...] = (TASK_GROUPS,)
    voids_ask: bool = False  # the scheduler would reserve nothing, or a wrong amount
    lenient_to_kuberay: bool = False
    kuberay_mend: str = ""  # in place of the usual one, on what KubeRay generates
    # Runs once per declaration, however many pods carry it. Its paths start at the declaration.
    on_declaration: Callable[[Declaration], Iterable[Problem]] | None = None
    # The paths of these two start at the object; Gang.anchor leads there from the declaration.
    on_gang: Callable[[Gang, Context], Iterable[Problem]] | None = None
    on_workload: Callable[[Workload, list[Gang]], Iterable[Problem]] | None = None
