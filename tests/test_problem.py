"""Findings are data, and become text last."""

import json

from webhook.config.queue_text import read_queue_text
from webhook.core import engine
from webhook.core.base.problem import Caveat, Problem
from webhook.core.base.subject import Provenance
from webhook.core.kinds.registry import extract
from webhook.core.model.context import Context
from webhook.core.schedulers.yunikorn import keys
from webhook.core.schedulers.yunikorn.context import with_yunikorn

QUEUES = """
partitions:
- name: default
  queues:
  - name: root
    submitacl: "*"
    queues:
    - name: default
      limits:
      - {limit: each, users: ["*"], maxresources: {vcore: 4}}
"""


def test_caveats_leave_the_fact_and_its_outcome_alone():
    problem = Problem((), "it is {big}", "Shrink it", outcome="it would wait")
    told = problem.with_aside("in a runtime").doubted("if it runs").with_caveat(Caveat("preface", "as last seen"))
    assert told.text == "as last seen, it is {big}; it would wait (in a runtime), if it runs"
    assert (told.fact, told.outcome, told.doubtful) == (problem.fact, problem.outcome, True)


def test_users_whose_names_are_clipped_alike_have_limits_of_their_own():
    context = with_yunikorn(Context(), queues=read_queue_text(QUEUES))

    def limit_of(user):
        annotations = {
            keys.TASK_GROUPS: json.dumps([{"name": "a", "minMember": 1, "minResource": {"cpu": "1"}}]),
            keys.USER_INFO: json.dumps({"user": user}),
        }
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"annotations": annotations}}
        [gang] = engine.gangs_of(extract(pod, Provenance(True, "ml"), context), context)
        [limit] = gang.assignment.limits
        return limit

    first, second = limit_of("u" * 70 + "1"), limit_of("u" * 70 + "2")
    assert first.name == second.name
    assert first.key != second.key
