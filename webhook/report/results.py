"""What lint and audit report, ready for any format."""

from typing import Literal, NamedTuple

from webhook.core.base.problem import Overrun
from webhook.core.base.shapes import spell_path
from webhook.core.base.text import listing, plain, printable, quote
from webhook.core.k8s.resources import Resources
from webhook.core.model.finding import Finding, spell_message
from webhook.core.model.gang import Gang
from webhook.core.model.workload import Workload
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.pods import task_group_of
from webhook.yamltext.source import STDIN_LABEL, Position


class Unchecked(NamedTuple):
    """Something that could not be checked."""

    file: str
    message: str
    line: int | None = None


class Note(NamedTuple):
    """Something to know of a run, such as why less was compared than the files describe. It fails no run."""

    file: str
    message: str
    about: Literal["versions", "sizes", "unrendered", "baseline", "kind", "limit"]


class ReportedFinding(NamedTuple):
    rule: str
    severity: str
    text: str
    remediation: str
    file: str
    path: str = ""
    kind: str = ""
    name: str = ""
    namespace: str | None = None
    position: Position | None = None
    fix: str | None = None  # "safe" or "unsafe"
    source: str | None = None  # the template that Helm rendered it from, where `file` is Helm's output
    rendered: tuple[str, ...] = ()  # the overlays, charts or files of values in whose output it was found
    field: str = ""  # as `path`, but it stays the same when the lists around it change
    over: tuple[tuple[str, int], ...] = ()  # how far it is past a limit, by resource

    @property
    def sourced_text(self) -> str:
        rendered = f" (rendered for {listing(map(printable, self.rendered))})" if self.rendered else ""
        return self.text + spell_source(self.source) + rendered

    @property
    def message(self) -> str:
        return spell_message(self.rule, self.sourced_text, self.remediation)

    @property
    def piped_template(self) -> str | None:
        """The only file that a CI report can name for Helm's piped output. The position is not one in it."""
        return self.source if self.file == STDIN_LABEL else None


class GangSummary(NamedTuple):
    file: str
    kind: str
    name: str
    namespace: str | None
    scheduler: str
    queue: str | None
    ask: Resources | None
    members: list[tuple[str | None, Resources | None]]
    application: str | None
    uncompared: tuple[str, ...] = ()  # the groups whose pods' size is not known


class Coverage(NamedTuple):
    """What a run has looked at. Nothing can be said of the entries for anything else."""

    paths: list[str]  # as they were asked for
    files: list[str]  # those that were checked as they are written
    rendered: list[str]


class Results:
    def __init__(self, noun: str = "file") -> None:
        self.noun = noun  # what `checked` counts
        self.checked = 0
        self.fixed = 0
        self.rendered = ""  # how many overlays and releases, in words
        self.baselined: int | None = None  # the findings that a baseline hides, if there is one
        self.strict = False  # warnings fail the run too
        self.gangs: list[GangSummary] = []
        self.findings: list[ReportedFinding] = []
        self.unchecked: list[Unchecked] = []
        self.notes: list[Note] = []
        self.queues: dict[str, tuple[int, Resources]] | None = None  # audit only: each queue's gangs, and their asks

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    def exit_code(self) -> int:
        if self.unchecked:
            return 2
        return 1 if self.count("error") or (self.strict and self.findings) else 0


def spell_source(source: str | None) -> str:
    return f" (from {printable(source)})" if source else ""


def report_finding(
    finding: Finding,
    file: str,
    position: Position | None = None,
    fix: str | None = None,
    source: str | None = None,
    field: str = "",
) -> ReportedFinding:
    subject, problem = finding.subject, finding.problem
    path = spell_path(subject.path + problem.path)
    return ReportedFinding(
        finding.rule,
        finding.severity,
        problem.text,
        problem.remediation,
        file,
        path,
        subject.kind,
        subject.name,
        subject.namespace,
        position,
        fix,
        source,
        (),
        field,
        _over(problem.overrun) if problem.overrun else (),
    )


def _over(overrun: Overrun) -> tuple[tuple[str, int], ...]:
    most: dict[str, int] = {}
    for key, amount in overrun.amounts.items():
        resource = str(key[-1] if type(key) is tuple else key)
        most[resource] = max(amount, most.get(resource, amount))
    return tuple(sorted(most.items()))


def summarize(gang: Gang, file: str) -> GangSummary:
    subject = gang.subject
    members = [
        ((member.name if gang.pod_group else task_group_of(member)) or None, member.request) for member in gang.members
    ]
    scheduler = gang.declaration.gang_api.scheduler
    return GangSummary(
        file,
        subject.kind,
        subject.name,
        subject.namespace,
        scheduler,
        gang.queue,
        gang.reserved,
        members,
        gang.app_id or None,
        _uncompared(gang),
    )


def notes_on(workload: Workload, file: str) -> list[Note]:
    """A note where its runtime is unknown. A workload with task groups of its own is an uncompared gang instead."""
    missing, subject = workload.missing_runtime, workload.subject
    if missing is None or any(each.annotations.get(keys.TASK_GROUPS) for each in workload.pod_sets):
        return []
    cause = f"{plain(missing.kind)} {quote(missing.name)}, which has its pods, is not known"
    return [
        Note(file, f"{plain(subject.kind)} {quote(subject.name)}: sizes could not be compared, as {cause}", "sizes")
    ]


def _uncompared(gang: Gang) -> tuple[str, ...]:
    if not gang.gang_api.has_placeholders or (gang.ask is None and not gang.declaration.templated):
        return ()
    sized = {name for name, demand in gang.demands.items() if demand.sized}
    return tuple(
        group.name
        for group in gang.declaration.groups
        if group.name not in sized or any(amount.is_template for amount in group.amounts)
    )
