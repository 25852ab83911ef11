"""Checks each output by itself, and reports on the files that it was made from."""

import os
from collections import Counter
from collections.abc import Callable, Hashable
from functools import cache, lru_cache, partial

from webhook.core import engine
from webhook.core.model.context import Context
from webhook.core.model.finding import Finding
from webhook.core.prefilter import may_describe_cluster, may_hold_gang, may_hold_queues
from webhook.core.schedulers.yunikorn.context import with_yunikorn, yunikorn_in
from webhook.lint.checker import Checker
from webhook.lint.described import Description
from webhook.lint.manifests import Manifest
from webhook.lint.places import field_of
from webhook.lint.rendering.environments import Platform, are_apart
from webhook.lint.rendering.outputs import Outputs
from webhook.lint.rendering.target import Location, RenderTarget, may_get_finding, source_of
from webhook.lint.rendering.targets import counted
from webhook.report.results import ReportedFinding, Results, report_finding
from webhook.yamltext.source import Source


class OutputChecker:
    def __init__(self, outputs: Outputs, files: Checker, is_excluded: Callable[[str], bool]) -> None:
        """`files` holds those that are checked as they are written."""
        self._outputs = outputs
        self._files = files
        self._is_excluded = is_excluded
        self._paths = outputs.paths
        self.platform = [
            target
            for target, output in outputs.sources.items()
            if may_describe_cluster(output.text) and not self._has_gangs(target)
        ]

    def _checker(self, target: RenderTarget, context: Context) -> Checker:
        checker = Checker(self._files.policy, context, target.namespace(self._outputs.options.namespace))
        checker.add(self._outputs.sources[target])
        return checker

    def _has_gangs(self, target: RenderTarget) -> bool:
        return may_hold_gang(self._outputs.sources[target].text) and bool(
            self._checker(target, Context()).check().gangs
        )

    def add_to(self, results: Results) -> None:
        sources, platform = self._outputs.sources, Platform(self.platform, self._outputs.targets)
        written = {
            each.source: self._paths.real(each.name) for each in self._files.sources if each.may_describe_cluster
        }
        parsed = cache(partial(Manifest, concern="context"))

        @lru_cache(maxsize=16)  # most outputs go to one of a few clusters
        def described(around: tuple[Source, ...]) -> Description:
            return self._files.describe(map(parsed, around))

        for target in (each for each, output in sources.items() if may_get_finding(output.text)):
            files = (each for each, real in written.items() if not are_apart(target.path, real))
            self._check(target, described((*files, *(sources[each] for each in platform.beside(target)))), results)
        names = {each.name for each in sources.values()}
        # The line would be one of an output, which nobody has in a file.
        unchecked = (each._replace(line=None) if each.file in names else each for each in results.unchecked)
        results.unchecked = [*dict.fromkeys(unchecked), *self._outputs.unchecked]
        results.notes = list(dict.fromkeys(results.notes))
        results.rendered = counted(list(sources))

    def _check(self, target: RenderTarget, around: Description, results: Results) -> None:
        checker, text = self._checker(target, around.context), self._outputs.sources[target].text
        if may_hold_queues(text) and yunikorn_in(self._files.context).queues is None:
            # Queues of its own count before those around it.
            alone = self._checker(target, with_yunikorn(around.context, queues=None, queue_folders=()))
            own = alone.describe(alone.manifests)
            checker = alone if own.unchecked or yunikorn_in(own.context).queues else checker
        report = checker.check()
        checked = checker.results(engine.CheckResult(report.workloads, report.gangs, [], report.context))
        name = self._paths.shown(target.path)
        results.gangs += [each._replace(file=name, namespace=_stated(target, each.namespace)) for each in checked.gangs]
        results.notes += [*checked.notes, *(around.notes if report.gangs else ())]
        results.unchecked += checked.unchecked
        if findings := [each for each in report.findings if not target.rests_on_guess(each)]:
            reported = map(partial(self._reported, target, target.locator()), findings)
            results.findings += dict.fromkeys(filter(None, reported))

    def _reported(
        self, target: RenderTarget, locate: Callable[[Finding], Location | None], finding: Finding
    ) -> ReportedFinding | None:
        location = locate(finding)
        if location and self._is_excluded(location.file):
            if location.is_as_written:
                return None
            location = None  # the overlay is not excluded, and has changed the object
        file, position, _ = location or Location(target.file, source_of(target.file).position(range(1)))
        reported = report_finding(finding, self._paths.shown(file), position, field=field_of(finding))
        return reported._replace(
            rendered=(self._paths.shown(target.path),), namespace=_stated(target, reported.namespace)
        )


def _stated(target: RenderTarget, namespace: str | None) -> str | None:
    """None in place of the variable that stands for a release's namespace."""
    return None if namespace == target.namespace(None) else namespace


def merged(findings: list[ReportedFinding]) -> list[ReportedFinding]:
    """In the order of their files. What several overlays take from one line of a base is said once."""
    alike: dict[Hashable, list[ReportedFinding]] = {}
    counts: Counter[Hashable] = Counter()
    for each in findings:
        key = (each.file, each.position, each.rule, each.severity, each.text, each.field, each.kind)
        # Two objects of one output stay two findings, even if one line of a template makes both.
        counts[key, each.rendered] += 1
        alike.setdefault((key, counts[key, each.rendered]), []).append(each)
    once = [
        together[0]._replace(rendered=tuple(name for each in together for name in each.rendered))
        for together in alike.values()
    ]
    return sorted(once, key=lambda each: (os.path.abspath(each.file).split(os.sep), each.position or ()))
