"""The two fronts, called in process."""

import base64
import contextlib
import io
import json
import re
from typing import NamedTuple

import yaml

from tests.support.objects import review
from webhook.admission.reviewer import Reviewer
from webhook.cli import main
from webhook.core.rules.registry import RULES


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def cli(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main(list(map(str, arguments)))
    return Outcome(code, *(stream.buffer.getvalue().decode(errors="surrogateescape") for stream in (out, err)))


def save(path, *objects):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.dump_all(objects, Dumper=yaml.CSafeDumper, sort_keys=False))
    return path


def lint(*arguments):
    outcome = cli("lint", "--format", "json", *arguments)
    return json.loads(outcome.out) | {"code": outcome.code}


def rules_of(report):
    return sorted(finding["rule"] for finding in report["findings"])


def admit(obj, mode="enforce", reviewer=None, **request):
    answer = (reviewer or Reviewer()).review(mode, review(obj, **request))
    return json.loads(answer.verdict.response(answer.request.uid))["response"]


def findings_in(response):
    """(rule, severity) for each finding that a response names."""
    errors = response.get("status", {}).get("message", "").split("\n")
    named = [(re.match(r"[a-z0-9-]*", line)[0], "error") for line in errors]
    named += [(line.partition(":")[0], "warning") for line in response.get("warnings", ())]
    return sorted(each for each in named if each[0] in RULES)


def patched_annotations(obj, response):
    annotations = dict(obj["metadata"].get("annotations", {}))
    for operation in json.loads(base64.b64decode(response.get("patch", "W10="))):
        key = operation["path"].removeprefix("/metadata/annotations/").replace("~1", "/")
        if operation["op"] == "remove":
            del annotations[key]
        else:
            annotations[key] = operation["value"]
    return annotations
