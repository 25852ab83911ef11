"""The suite runs on two builds, and each run must test the one that it means to."""

import gc
import os
import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.support.fixtures import CASES, checker_of
from tests.support.objects import review
from webhook.admission.reviewer import Reviewer
from webhook.core import engine
from webhook.lint import batches
from webhook.server.service import Service


def test_the_engine_is_compiled_just_where_it_should_be():
    assert engine.__file__.endswith(".py") != bool(os.environ.get("GANGCHECK_COMPILED"))


def garbage_of_reviews(folder):
    reviews = [
        (Reviewer(context=checker_of(case, folder).described_context()), review(obj))
        for case in CASES
        for obj in case.objects
    ]
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    for reviewer, body in reviews:
        reviewer.review("enforce", body)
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
            ruling = service.decide("enforce", review(obj))
            assert pickle.loads(pickle.dumps(ruling)) == ruling
