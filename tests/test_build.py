"""The suite runs on two builds, and each run must test the one that it means to."""

import os

from webhook.core import engine


def test_the_engine_is_compiled_just_where_it_should_be():
    assert engine.__file__.endswith(".py") != bool(os.environ.get("GANGCHECK_COMPILED"))
