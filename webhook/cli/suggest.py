"""gangcheck suggest"""

import os
import sys
from argparse import Namespace

from webhook.cli import common
from webhook.cli.console import complain, write
from webhook.cli.fixing import print_diff
from webhook.core.base.text import plural
from webhook.lint.adopting import Adoption, adopt
from webhook.lint.checker import Checker
from webhook.lint.saving import save
from webhook.lint.sharing import may_have_aliases
from webhook.lint.sources import KUSTOMIZATIONS
from webhook.lint.suggest import Suggestion, render, suggest
from webhook.report.results import Unchecked
from webhook.yamltext.source import STDIN, Source


def run(options: Namespace) -> int:
    _, checker = common.load_files(options, always_parse=True)
    context = checker.described_context()
    found = list(suggest(list(checker.workloads(context)), context))
    # Writing a folder's missing gangs must not also give up its automatic ones.
    suggestions = [each for each in found if not each.is_automatic or _file_of(each) in options.paths]
    if kept := len(found) - len(suggestions):
        complain(f"left {plural(kept, 'automatic gang')} alone; name a file itself to have its groups written out")
    templates = [each.source for each in checker.manifests if each.unrendered and each.source.name in options.paths]
    for source in templates:
        complain(f"{source.label}: it is a template, so no task groups can be written; run suggest on its output")
    unchecked = checker.unchecked
    if options.diff or options.write:
        unchecked += _edit(checker, suggestions, options.diff)
    else:
        write("".join(f"{line}\n" for suggestion in suggestions for line in render(suggestion)))
    common.report_unchecked(unchecked)
    if not (found or unchecked or templates):
        complain("nothing to suggest: found no rendered workload for YuniKorn or Volcano that lacks a written gang")
    return 2 if unchecked else 0


def _file_of(suggestion: Suggestion) -> str:
    source: Source = suggestion.workload.subject.origin.manifest.source
    return source.name


def _edit(checker: Checker, suggestions: list[Suggestion], only_diff: bool) -> list[Unchecked]:
    for suggestion in suggestions:
        if suggestion.obstacle:
            complain(f"{suggestion.title}: {suggestion.obstacle}")
    adoptions = adopt(each for each in suggestions if each.additions)
    failures = [_not_editable(adoption.before, each) for adoption in adoptions for each in adoption.left]
    if only_diff:
        for adoption in adoptions:
            print_diff(adoption.before, [adoption.made])
        return failures
    edited = {adoption.before: adoption.after for adoption in adoptions}
    piped = [each.source for each in checker.manifests if each.source.name == STDIN]
    sys.stdout.buffer.writelines(edited.get(source, source).data for source in piped)
    return failures + [failure for adoption in adoptions if adoption.adopted and (failure := _save(adoption))]


def _not_editable(source: Source, suggestion: Suggestion) -> Unchecked:
    subject = suggestion.workload.subject
    cause = "its lines cannot be added without changing something else"
    if may_have_aliases(source.text, subject.origin.document):
        cause += ", such as what shares an anchor with it"
    return Unchecked(source.label, f"{subject.kind} {subject.name}: {cause}; paste what `gangcheck suggest` prints")


def _save(adoption: Adoption) -> Unchecked | None:
    try:
        if adoption.before.name != STDIN:
            save(adoption.before, adoption.after)
    except OSError as error:
        return Unchecked(adoption.before.label, f"the gangs were not written: {error.strerror or error}")
    for suggestion in adoption.adopted:
        notes = dict.fromkeys(note for addition in suggestion.additions for note in addition.notes)
        complain(". ".join([f"{suggestion.title}: wrote its gang", *notes]))
    if _is_beside_kustomization(adoption.before.name):
        complain(
            f"{adoption.before.label}: every overlay that uses this file now gets the same gang; "
            "patch it in those that change the pods' number, size or namespace"
        )
    return None


def _is_beside_kustomization(name: str) -> bool:
    folder = os.path.dirname(name)
    return name != STDIN and any(os.path.isfile(os.path.join(folder, each)) for each in KUSTOMIZATIONS)
