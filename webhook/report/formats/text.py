"""The default format, for people at a terminal."""

from webhook.core.base.text import listing, plain, plural, printable, quote
from webhook.core.k8s.resources import describe
from webhook.report.formats.layout import paint
from webhook.report.results import GangSummary, Note, ReportedFinding, Results
from webhook.yamltext.source import Position

_FIX_NOTES = {"safe": " (--fix does this)", "unsafe": " (--fix --unsafe-fixes does this)", None: ""}


def render(results: Results, colour: bool) -> str:
    blocks = [render_finding(finding, colour) + "\n" for finding in results.findings]
    uncompared = [_uncompared(gang) for gang in results.gangs if gang.uncompared]
    if notes := [render_note(note, colour) for note in uncompared + results.notes]:
        blocks.append("\n".join([*notes, ""]))
    if results.queues:
        rows = (
            f"  {plain(queue)}: {plural(gangs, 'gang')}, {describe(ask, 100)}"
            for queue, (gangs, ask) in sorted(results.queues.items())
        )
        blocks.append("\n".join(("Asks per queue:", *rows, "")))
    return "\n".join([*blocks, summary(results)]) + "\n"


def summary(results: Results) -> str:
    counts = [plural(count, severity) for severity in ("error", "warning") if (count := results.count(severity))]
    if results.unchecked:
        counts.append(f"{len(results.unchecked):,} could not be checked")
    if uncompared := sum(bool(gang.uncompared) for gang in results.gangs):
        counts.append(f"sizes could not be compared in {plural(uncompared, 'gang')}")
    if unsized := sum(note.about == "sizes" for note in results.notes):
        counts.append(f"sizes could not be compared in {plural(unsized, 'workload')}")
    if disputed := sum(note.about == "versions" for note in results.notes):
        counts.append(f"{plural(disputed, 'cluster object')} with differing versions")
    if unknown := sum(note.about == "kind" for note in results.notes):
        counts.append(f"{plural(unknown, 'object')} of an unknown kind went unchecked")
    if typos := sum(note.about == "limit" for note in results.notes):
        counts.append(f"{plural(typos, 'typo')} in the queues")
    rendered = f" Rendered {results.rendered}." if results.rendered else ""
    hidden = f" The baseline hides {plural(results.baselined, 'finding')}." if results.baselined else ""
    unneeded = sum(note.about == "baseline" for note in results.notes)
    gone = f" {plural(unneeded, 'finding')} in the baseline {'is' if unneeded == 1 else 'are'} gone." * bool(unneeded)
    fixed = f" Made {results.fixed:,} {'fix' if results.fixed == 1 else 'fixes'}." if results.fixed else ""
    checked = f"{plural(results.checked, results.noun)} and {plural(len(results.gangs), 'gang')}"
    outcome = ", ".join(counts) or ("no new findings" if hidden else "no findings")
    return f"Checked {checked}: {outcome}.{rendered}{hidden}{gone}{fixed}"


def _spell_file(file: str) -> str:
    """A CI runner takes a line that starts with "::" for a command."""
    return printable(f"./{file}" if file.lstrip().startswith("::") else file)


def _uncompared(gang: GangSummary) -> Note:
    holder = f"{plain(gang.kind)} {quote(gang.name)}: " if gang.kind else ""
    groups = listing(quote(name) if name else "a group" for name in gang.uncompared)
    cause = "the pods' requests or the group's are not stated here, or cannot be read"
    return Note(gang.file, f"{holder}sizes could not be compared for {groups}, as {cause}", "sizes")


def render_note(note: Note, colour: bool) -> str:
    return f"{paint(_spell_file(note.file), 'bold', colour)}: note: {note.message}"


def render_finding(finding: ReportedFinding, colour: bool) -> str:
    position, file = finding.position, _spell_file(finding.file)
    where = f"{file}:{position.line}:{position.column}" if position else file
    label = paint(f"{finding.severity} {finding.rule}", finding.severity, colour)
    lines = [f"{paint(where, 'bold', colour)}: {label}: {finding.sourced_text}"]
    margin = " " * (len(str(position.line)) + 2 if position else 2)
    if position:
        lines += _excerpt(position, margin, finding.severity, colour)
    lines.append(
        f"{margin} = {finding.remediation}{paint(_FIX_NOTES[finding.fix], 'dim', colour and bool(finding.fix))}"
    )
    return "\n".join(lines)


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


def _excerpt(position: Position, margin: str, severity: str, colour: bool) -> list[str]:
    text, start = position.excerpt.replace("\t", " "), position.excerpt_column
    before, marked = printable(text[:start]), printable(text[start : start + position.width])
    carets = paint("^" * max(_columns(marked), 1), severity, colour)
    return [
        f"{paint(f'  {position.line} |', 'dim', colour)} {printable(text)}",
        f"{paint(f'{margin} |', 'dim', colour)} {' ' * _columns(before)}{carets}",
    ]
