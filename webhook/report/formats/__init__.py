"""Output formats. Each module has `render(results, colour) -> str`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from webhook.report.results import Results

FORMATS = {"text": "text", "json": "json_report", "github": "github", "sarif": "sarif", "junit": "junit"}


def render(name: str, results: "Results", colour: bool = False) -> str:
    rendered: str = import_module(f"{__name__}.{FORMATS[name]}").render(results, colour)
    return rendered
