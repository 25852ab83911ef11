"""gangcheck as a plugin of kubectl, completion in a shell, and the schema of the settings for an editor."""

import json
import os
from pathlib import Path

import jsonschema
import pytest

from tests.support.fronts import cli
from tests.support.tools import GANGCHECK, ROOT, run, tool
from webhook.config.settings import SettingsError, load_settings
from webhook.core.rules.registry import RULES

INSTALLED = os.environ | {"PATH": f"{Path(GANGCHECK).parent}{os.pathsep}{os.environ['PATH']}"}
SCHEMA = json.loads((ROOT / "docs/gangcheck.schema.json").read_text())


def test_kubectl_runs_it_as_a_plugin():
    def kubectl(*arguments):
        return run(tool("kubectl"), "gangcheck", *arguments, env=INSTALLED, check=False)

    linted = kubectl("lint", ROOT / "examples/job-bad.yaml")
    assert (linted.returncode, "invalid-quantity" in linted.stdout) == (1, True)
    assert kubectl("lint").stderr.startswith("usage: kubectl gangcheck lint [-h]")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("li", "lint"),
        ("lint --write", "--write-baseline"),
        ("lint -o sa", "sarif"),
        ("lint --queues qu", "queues.yaml"),
    ],
)
def test_bash_completes(folder, line, offered):
    (folder / "queues.yaml").touch()
    ask = (
        'COMP_POINT=${#COMP_LINE}; read -ra words < <(complete -p gangcheck); "${words[-2]}" gangcheck; echo $COMPREPLY'
    )
    script = f"{cli('completion', 'bash').out}\nCOMP_LINE='gangcheck {line}'; {ask}"
    assert run("bash", "-c", script, env=INSTALLED).stdout.strip() == offered


@pytest.mark.parametrize(
    "settings",
    [
        None,
        [],
        {"rules": {name: rule.severity for name, rule in RULES.items()}},
        dict.fromkeys(SCHEMA["properties"]),
        *({"rules": each} for each in ({"unknown-key": "off"}, {"unknown-key": "info"}, {"unknown": "off"}, ["a"])),
        *({"exclude": each} for each in (["a/**", "/b"], "a", ["!a"], ["../a"], ["/"], [""], [["a"]])),
        *({"queues": each} for each in ("a.yaml", ["a.yaml", "b"], [""], [["a"]], {"a": "b"})),
        *({"baseline": each} for each in ("a.json", ["a.json"])),
        {"render": "helm template ."},
    ],
    ids=lambda settings: json.dumps(settings)[:40],
)
def test_the_schema_takes_what_the_reader_takes(folder, settings):
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    (folder / ".gangcheck.yaml").write_text(json.dumps(settings))
    try:
        is_read = bool(load_settings(None))
    except SettingsError:
        is_read = False
    assert jsonschema.Draft7Validator(SCHEMA).is_valid(settings) == is_read
