"""The suite runs on two builds, and each run must test the one that it means to."""

import gc
import os
import pickle
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
import yaml

from tests.support.fixtures import CASES, checker_of
from tests.support.objects import review
from tests.support.tools import ROOT
from webhook.admission.automatic import OwnerReading
from webhook.admission.reviewer import Reviewer
from webhook.core import engine
from webhook.core.base.records import changed
from webhook.core.model.context import Context
from webhook.lint import batches
from webhook.server.service import Service
from webhook.yamltext import values
from webhook.yamltext.events import events_in, use_light_events
from webhook.yamltext.nodes import yaml_nodes


def test_the_engine_is_compiled_just_where_it_should_be():
    assert engine.__file__.endswith(".py") != bool(os.environ.get("GANGCHECK_COMPILED"))


def test_no_compiled_module_has_a_cached_property():
    """mypyc would silently work it out anew each time."""
    patterns = re.findall(r'"(webhook/.*py)"', (ROOT / "setup.py").read_text())
    sources = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert ROOT / "webhook/core/engine.py" in sources
    assert [path for path in sources if "cached_property" in path.read_text()] == []


@pytest.mark.parametrize("dumper", [yaml.SafeDumper, yaml.CSafeDumper])
@pytest.mark.parametrize("loader", [yaml.SafeLoader, yaml.CSafeLoader])
def test_importing_gangcheck_leaves_pyyaml_as_it_was(loader, dumper):
    """conftest.py has imported every module."""
    text = "a: &x [1, b]\nc: *x\n"
    assert yaml.emit(yaml.parse(text, loader), Dumper=dumper) == text


def outline(node):
    node = node.read() if node.read else node
    return node.start, node.end, node.text, node.is_quoted, node.is_mapping, list(map(outline, node.items))


def readings(texts):
    """The class of a scalar's event, and all that is made of the events."""
    trees = [list(map(outline, yaml_nodes(text, 0, skims))) for text in texts for skims in (False, True)]
    return type(list(events_in("a"))[2]).__name__, list(map(values.load, texts)), trees


def test_the_command_lines_light_events_read_as_pyyamls_own():
    texts = ["- - &x {a: [1, '2', !!str 3]}\n  - {<<: *x, b: *x}\n", (ROOT / "examples/job-bad.yaml").read_text()]
    with ProcessPoolExecutor(1, get_context("fork"), use_light_events) as fork:
        light, *in_the_command = fork.submit(readings, texts).result(120)
    own, *in_a_library = readings(texts)
    assert (light, own) == ("_ScalarEvent", "ScalarEvent")
    assert in_the_command == in_a_library


def test_a_changed_record_is_as_a_replaced_one():
    context = Context(priorities={"high": 9})
    copy = changed(context, complete=frozenset("a"), volumes={"a": {}})
    assert (type(copy), copy) == (Context, context._replace(complete=frozenset("a"), volumes={"a": {}}))
    with pytest.raises(KeyError):
        changed(context, no_such_field=1)


def garbage_of_reviews(folder):
    reviews = [
        (Reviewer(context=checker_of(case, folder).described_context()), review(obj))
        for case in CASES
        for obj in case.objects
    ]
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    for reviewer, body in reviews:
        reviewer.review("enforce", body, owner=OwnerReading())
    gc.collect()
    return {type(each).__name__ for each in gc.garbage}


def test_no_review_leaves_a_cycle(folder):
    """mypyc makes one of each call with a nested `def`, and it keeps the request until a collection."""
    with ProcessPoolExecutor(1, get_context("fork")) as fork:  # which has no other thread to leave garbage
        assert fork.submit(garbage_of_reviews, folder).result(120) == set()


def test_what_passes_between_processes_can_be_pickled(folder):
    """A compiled class cannot by default. lint's workers get a context and send reports; a forked review, a ruling."""
    service = Service(Reviewer())
    for case in CASES:
        linted = batches.lint(checker_of(case, folder))
        context, reports = pickle.loads(pickle.dumps((linted.context, linted.reports)))
        assert [len(each.findings) for each in reports] == [len(each.findings) for each in linted.reports]
        service.reviewer.set_context(context)
        for obj in case.objects:
            ruling = service.decide("enforce", review(obj), owner=OwnerReading())
            assert pickle.loads(pickle.dumps(ruling)) == ruling
