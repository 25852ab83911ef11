"""The patterns under `exclude` in .gangcheck.yaml."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.fronts import lint, save
from tests.support.objects import job
from webhook.config.excludes import matcher

FILES = ["job-a.yaml", "job-1.yaml", "a/job-b.yaml", "a/b/c.yaml", "b/a/c.yaml", "[2024-01]/c.yaml", "#c[1].yaml"]


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        ("job-[a-z]*.yaml", {"job-a.yaml", "a/job-b.yaml"}),
        ("job-[!a-z].yaml", {"job-1.yaml"}),
        ("./job-[a-z].yaml", {"job-a.yaml"}),
        ("./a/", {"a/job-b.yaml", "a/b/c.yaml"}),
        ("a/*", {"a/job-b.yaml", "a/b/c.yaml"}),
        ("a/**.yaml", {"a/job-b.yaml", "a/b/c.yaml"}),
        ("[2024-01]/", {"[2024-01]/c.yaml"}),
        ("#c[1].yaml", {"#c[1].yaml"}),
        (r"\#c\[?].yaml", {"#c[1].yaml"}),
    ],
)
def test_found_and_named_files_are_left_out(folder, pattern, excluded):
    save(folder / ".gangcheck.yaml", {"exclude": [pattern]})
    for name in FILES:
        save(folder / name, job())
    for paths in (["."], FILES):
        assert {gang["file"] for gang in lint(*paths)["gangs"]} == set(FILES) - excluded


def meaning(pattern):
    """What a pattern of names and wildcards means in the files that users have."""
    trimmed = pattern.rstrip("/")
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", trimmed.removeprefix("./").lstrip("/"))
    middle = "".join(wildcards.get(part) or re.escape(part) for part in parts)
    return ("" if "/" in trimmed else "(?:.*/)?") + middle + ("/" if pattern.endswith("/") else "(?:/|$)")


NAMES = ["a", "b", "ab", "#a", "a b"]
PATHS = [*NAMES, *(f"{a}/{b}" for a in NAMES for b in NAMES), *(f"a/{a}/{b}" for a in NAMES for b in NAMES), "a/b/a/b"]


@given(st.sampled_from(["", "/", "./"]), st.lists(st.sampled_from([*NAMES, "/", "/", "*", "**", "?"]), min_size=1))
def test_stored_patterns_keep_their_meaning(lead, pieces):
    pattern = re.sub("/+", "/", lead + "".join(pieces[:6]))
    if pattern.strip("./"):
        assert list(filter(matcher([pattern]), PATHS)) == list(filter(re.compile(meaning(pattern)).match, PATHS))
