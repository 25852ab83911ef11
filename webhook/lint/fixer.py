"""Applies fixes until none is left."""

import os
from bisect import bisect_left, insort
from collections.abc import Hashable

from webhook.core.model.finding import Finding
from webhook.lint.checker import Checker, findings_by_manifest
from webhook.lint.manifests import Manifest, by_document
from webhook.lint.pointer import Pointer
from webhook.yamltext.edits import Replacement, replaced
from webhook.yamltext.patches import Rounds, hunks
from webhook.yamltext.source import Source

_MOST_ROUNDS = 30


class FileFixes:
    def __init__(self, before: Manifest, unsafe: bool) -> None:
        self.unsafe = unsafe
        self.before = before
        self.after = before
        self.fixes = 0
        self.rounds: list[list[Replacement]] = []


def fix_all(checker: Checker, unsafe: bool) -> list[FileFixes]:
    """Leaves the checker holding the fixed texts, and writes nothing."""
    changes = [FileFixes(manifest, unsafe) for manifest in checker.manifests]
    for round_number in range(1, 2 * _MOST_ROUNDS):
        findings = findings_by_manifest(checker.check())
        moving = [change for change in changes if _advance(change, findings.get(change.after, []))]
        # Unsafe fixes may undo each other without end.
        for change in moving if round_number == _MOST_ROUNDS else ():
            change.after, change.fixes, change.rounds, change.unsafe = change.before, 0, [], False
        checker.manifests = [change.after for change in changes]
        if not moving:
            break
    return [change for change in changes if change.fixes]


def _plan(change: FileFixes, findings: list[Finding]) -> list[list[Replacement]]:
    """What the author wrote is moved to its place first, or another fix would fill that place with its own value."""
    wanted = [each for each in findings if each.problem.fix and (change.unsafe or each.problem.fix.safe)]
    moves = list(filter(_is_move, wanted))
    return _without_clashes(change.after.source, moves) or _without_clashes(change.after.source, wanted)


def _is_move(finding: Finding) -> bool:
    return finding.problem.fix is not None and any(edit.source != edit.target for edit in finding.problem.fix.edits)


def _without_clashes(source: Source, findings: list[Finding]) -> list[list[Replacement]]:
    """Where several fixes would create the same key, keeps only the first."""
    created: set[Hashable] = set()
    plan = []
    for together in by_document(findings):
        pointer = Pointer(source)
        for finding, replacements in zip(together, pointer.fixes(together), strict=True):
            if replacements and created.isdisjoint(keys := pointer.keys_created(finding)):
                created |= keys
                plan.append(replacements)
    return plan


def _advance(change: FileFixes, findings: list[Finding]) -> bool:
    """Make the fixes that do not touch each other. The rest come up again in the next round."""
    taken: list[Replacement] = []
    made = 0
    for replacements in _plan(change, findings):
        if not any(_touches(taken, each) for each in replacements):
            made += 1
            for each in replacements:
                insort(taken, each)
    if not taken:
        return False
    source = change.after.source
    text = replaced(source.text, taken)
    fixed = Manifest(source.with_text(text))
    if text == source.text or len(fixed.unchecked) > len(change.after.unchecked):
        return False
    change.after = fixed
    change.fixes += made
    change.rounds.append(taken)
    return True


def _touches(taken: list[Replacement], new: Replacement) -> bool:
    index = bisect_left(taken, new)
    return any(each.start <= new.end and new.start <= each.end for each in taken[max(index - 1, 0) : index + 1])


def diff(before: Source, rounds: Rounds) -> str:
    name = os.path.relpath(before.label)
    # As in git, a tab marks the end of a name that has spaces.
    name += "\t" * (" " in name)
    body = "".join(hunks(before.text, rounds, "\ufeff" if before.encoding == "utf-8-sig" else ""))
    return body and f"--- a/{name}\n+++ b/{name}\n{body}"
