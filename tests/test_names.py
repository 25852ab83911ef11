"""A class's name alone tells which one is meant."""

import ast

from tests.support.tools import ROOT
from webhook.core.base.shapes import grouped


def test_no_two_classes_share_a_name():
    paths_by_name = grouped(
        (node.name, str(path.relative_to(ROOT)))
        for path in (ROOT / "webhook").rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    )
    assert "Gang" in paths_by_name
    assert {name: paths for name, paths in paths_by_name.items() if len(paths) > 1} == {}
