"""Output formats."""

from webhook.report.formats import github, json_report, junit, sarif, text
from webhook.report.results import Results

FORMATS = {
    "text": text.render,
    "json": json_report.render,
    "github": github.render,
    "sarif": sarif.render,
    "junit": junit.render,
}


def render(name: str, results: Results, colour: bool = False) -> str:
    return FORMATS[name](results, colour)
