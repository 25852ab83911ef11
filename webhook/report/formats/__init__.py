"""Output formats."""

from webhook.report.results import Results

FORMATS = ("text", "json", "github", "gitlab", "sarif", "junit")


def render(name: str, results: Results, colour: bool = False) -> str:
    """Each format is imported only when it is chosen, since importing them all would add a tenth to a small run."""
    match name:
        case "text":
            from webhook.report.formats.text import render
        case "json":
            from webhook.report.formats.json_report import render
        case "github":
            from webhook.report.formats.github import render
        case "gitlab":
            from webhook.report.formats.gitlab import render
        case "sarif":
            from webhook.report.formats.sarif import render
        case "junit":
            from webhook.report.formats.junit import render
    return render(results, colour)
