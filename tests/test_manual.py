"""The manual against the product: its examples, its links and its version."""

import os
import re

import pytest

from tests.support.fronts import cli
from tests.support.tools import GANGCHECK, ROOT, run
from webhook import __version__

DOCS = sorted(str(path.relative_to(ROOT)) for path in (ROOT / "docs").rglob("*.md"))
PAGES = {name: (ROOT / name).read_text() for name in ("README.md", "CHANGELOG.md", "certs/README.md", *DOCS)}
EXAMPLE = re.compile(r"```console\n\$ gangcheck ([^\n]*examples/[^\n]*)\n(.*?)```", re.DOTALL)
EXAMPLES = [example for text in PAGES.values() for example in EXAMPLE.findall(text)]


def anchors(text):
    headings = re.findall(r"^#+ (.+)", re.sub(r"```.*?```", "", text, flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_an_example_prints_what_is_shown(command, shown, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert cli(*command.split()).out == shown


def test_the_shell_lines_of_the_page_on_giving_a_gang_print_what_is_shown():
    steps = re.findall(
        r"```console\n\$ (?!gangcheck)([^\n]*)\n(.*?)```", PAGES["docs/tasks/give-a-job-a-gang.md"], re.DOTALL
    )
    environment = {"PATH": os.pathsep.join([os.path.dirname(GANGCHECK), os.defpath])}
    printed = [run("sh", "-c", command, cwd=ROOT, env=environment, check=False).stdout for command, _ in steps]
    assert printed == [shown for _, shown in steps] != []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target.read_text()), f"{path}#{anchor}"


def test_the_readme_shows_the_three_jobs_and_lists_every_page():
    assert [command.split()[0] for command, _ in EXAMPLE.findall(PAGES["README.md"])] == ["lint", "explain", "why"]
    table = PAGES["README.md"].partition("| Task |")[2]
    assert [page for page in DOCS if f"({page})" not in table] == []


def test_the_manual_names_this_version():
    assert {tag for text in PAGES.values() for tag in re.findall(r"/gangcheck:(\S+)", text)} == {__version__}
    assert f"\n## {__version__}\n" in PAGES["CHANGELOG.md"]


def test_help_keeps_the_capitals_of_a_summary():
    assert "Write a CA, certificate" in run(GANGCHECK, "certs", "--help").stdout
