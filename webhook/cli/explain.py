"""gangcheck explain"""

import sys
from argparse import Namespace

from webhook.cli import common
from webhook.cli.console import complain, wants_colour, write
from webhook.config.settings import Settings
from webhook.core.base.shapes import grouped
from webhook.core.base.text import printable
from webhook.core.k8s.names import is_namespace
from webhook.core.model.context import Context
from webhook.lint.checker import Checker
from webhook.report.explain import concerned
from webhook.report.formats import explanation
from webhook.report.formats.text import render_finding, render_note, summary


def run(options: Namespace) -> int:
    checker = _in_cluster(options, *common.load(options)) if options.cluster else common.load_files(options)[1]
    report = checker.check()
    results = checker.results(report)
    findings = grouped((finding.subject, finding) for finding in report.findings)
    gangs = grouped((gang.subject, gang) for gang in report.gangs)
    about = {subject: [concerned(each, own) for each in findings.get(subject, ())] for subject, own in gangs.items()}
    for gang in report.gangs:
        placed = list(zip(findings.get(gang.subject, ()), about[gang.subject], strict=True))
        own = [finding for finding, nearest in placed if nearest[0] is gang]
        broken = [finding.rule for finding, nearest in placed if any(each is gang for each in nearest)]
        for subject in {member.subject for member in gang.members} - {gang.subject}:
            broken += [finding.rule for finding in findings.get(subject, ())]
        lines = list(
            explanation.render(gang, report.context, broken, printable(gang.subject.origin.manifest.source.label))
        )
        lines += [f"  {each.severity} {each.message}" for each in own]
        write("\n".join(lines) + "\n\n")
    shown = {(gang.file, gang.kind, gang.name) for gang in results.gangs}
    for reported in results.findings:
        if (reported.file, reported.kind, reported.name) not in shown:
            write(render_finding(reported, wants_colour(sys.stdout)) + "\n\n")
    for note in results.notes:
        write(render_note(note, wants_colour(sys.stdout)) + "\n\n")
    common.report_unchecked(results.unchecked)
    if options.cluster and report.gangs:
        write("What is in use at present is not counted. For a gang that waits, run gangcheck why.\n")
    write(summary(results) + "\n")
    return 2 if results.unchecked else 0


def _in_cluster(options: Namespace, settings: Settings, base: Context) -> Checker:
    """The files come first: they name the namespaces to read, and a user may have rights in no others."""
    from webhook.cluster.api import Api  # loads the kubernetes client
    from webhook.cluster.listing import Lister
    from webhook.cluster.store import ObjectStore

    api = Api(options.kubeconfig, options.context)
    options.namespace = options.namespace or api.namespace
    checker = common.read_files(options, settings, base)
    named = {workload.subject.namespace_key for workload in checker.workloads(base)}
    lister = Lister(api, ObjectStore(None, options.yunikorn_namespace), base, lambda _: None)
    checker.context = lister.read_context(set(filter(is_namespace, named)), complain)
    return checker
