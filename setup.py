"""A plain install is pure Python. `make wheel` sets GANGCHECK_COMPILE, and mypyc compiles the hot modules."""

import os
from pathlib import Path

from setuptools import setup

_COMPILED = (
    "webhook/core/**/*.py",
    "webhook/admission/joined_application.py",
    "webhook/admission/reviewer.py",
    "webhook/admission/verdict.py",
    "webhook/admission/verdict_cache.py",
    "webhook/lint/links.py",
    "webhook/lint/objects.py",
    "webhook/lint/siblings.py",
    "webhook/lint/file_mistakes.py",
    "webhook/lint/sources.py",
    "webhook/report/results.py",
    "webhook/yamltext/documents.py",
    "webhook/yamltext/events.py",
    "webhook/yamltext/nodes.py",
    "webhook/yamltext/values.py",
)


def _extensions():
    if not os.environ.get("GANGCHECK_COMPILE"):
        return []
    from mypyc.build import mypycify

    sources = [str(path) for pattern in _COMPILED for path in sorted(Path().glob(pattern)) if path.stem != "__init__"]
    return mypycify(sources, opt_level=os.environ.get("MYPYC_OPT_LEVEL", "3"), debug_level="0", group_name="gangcheck")


setup(ext_modules=_extensions())
