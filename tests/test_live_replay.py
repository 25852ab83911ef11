"""Cases that `make live` recorded on the real schedulers, replayed with none. See docs/live-tests.md."""

import json

import pytest

from tests.live.replay import RECORDED, Replayer

CASES = {path.name: json.loads(path.read_text()) for path in sorted(RECORDED.glob("*.json"))}


@pytest.fixture(scope="module")
def replayer(tmp_path_factory):
    with Replayer(tmp_path_factory.mktemp("replay")) as running:
        yield running


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(
            name, id=name + "-unfixed" * ("unfixed" in case), marks=[pytest.mark.e2e] * (case["property"] != "3")
        )
        for name, case in CASES.items()
    ],
)
def test_a_recorded_case_holds_unless_it_says_that_it_does_not(name, replayer):
    fault = replayer.fault_in(CASES[name])
    if "unfixed" in CASES[name]:
        assert fault, f'this fault is fixed: delete the line "unfixed" from {RECORDED / name}'
    else:
        assert not fault
