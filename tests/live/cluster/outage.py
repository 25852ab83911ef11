"""One outage that all the cases of a batch go through together."""

import contextlib
import threading


class Outage:
    """It begins once every case is ready for it, and ends once every case has seen enough."""

    def __init__(self, cases, begin, end):
        self._cases = cases
        self._steps = [begin, end]
        self._waiting = 0
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def lasting(self):
        self._meet()
        try:
            yield
        finally:
            self._meet()

    def leave(self):
        with self._changed:
            self._cases -= 1
            self._advance()

    def _meet(self):
        with self._changed:
            assert self._steps, "a case has one outage"
            left = len(self._steps)
            self._waiting += 1
            self._advance()
            self._changed.wait_for(lambda: len(self._steps) < left)

    def _advance(self):
        if self._waiting and self._waiting == self._cases:
            self._waiting = 0
            self._changed.notify_all()
            self._steps.pop(0)()
