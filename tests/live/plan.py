"""Asks `gangcheck plan` about objects that are not applied yet."""

import json

from tests.support.tools import GANGCHECK, run


def ask_plan(team, *objects):
    """Its JSON, with its exit code. The tests apply everything as the user admin."""
    source = ("--kubeconfig", team.plane.kubeconfig, "--submitter", "admin", "--submitter-group", "system:masters")
    text = "\n---\n".join(map(json.dumps, objects))
    done = run(GANGCHECK, "plan", "-", "-n", team.name, "-o", "json", *source, input=text, check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout) | {"code": done.returncode}


def in_words(gangs):
    return "; ".join(f"{each['verdict']}, {each['message'] or each['leftOpen'] or each['starting']}" for each in gangs)
