"""The bounds on input. docs/limits.md states each one."""

from typing import NamedTuple

INT32_MAX = 2**31 - 1
INT64_MAX = 2**63 - 1

ANNOTATION_BYTES = 256 * 1024
TASK_GROUPS = 10_000  # more than fit in an annotation, each with a name and a minMember
NUMBER_CHARACTERS = 100
EXPONENT = 100
NESTING = 100
FINDINGS_PER_RULE = 1000

REQUEST_BYTES = 8 * 1024 * 1024
REQUEST_COLLECTIONS = 500_000

LIVE_DECLARATION_BYTES = 32 * 1024 * 1024  # of all live applications together
LIVE_NAME_CHARACTERS = 253
LIVE_GROUPS = 64  # for each application
ANNOUNCED_IDS = 256
ANNOUNCED_CHARACTERS = 8 * 1024  # of task groups, for each

OWNER_READ_SECONDS = 2  # well inside the 5 s for which the API server waits
OWNER_READS_WAITING = 256
OWNER_CACHE_BYTES = 16 * 1024 * 1024

NOTICES_REMEMBERED = 10_000
EVENTS_WAITING = 1000
EVENTS_WAITING_PER_NAMESPACE = 200
EVENTS_PER_SECOND = 10

FILE_BYTES = 64 * 1024 * 1024
DOCUMENT_NODES = 5_000_000
QUEUE_CONFIG_BYTES = 8 * 1024 * 1024
ALIAS_RATIO = 100
ALIASED_NODES = 500_000


class Budget(NamedTuple):
    """What one review may take in a process of its own, and how many such processes may run."""

    memory_bytes: int
    cpu_seconds: float
    at_once: int


class SizeClass(NamedTuple):
    """Each class has its own share of the server, so that large bodies cannot crowd out ordinary ones."""

    body_bytes: int
    held_bytes: int  # for all its bodies under way
    first_try: Budget


# With the worker and its caches, all of these together fit the chart's memory limit.
ORDINARY = SizeClass(256 * 1024, 16 * 1024 * 1024, Budget(8 * 1024 * 1024, 0.05, at_once=8))
LARGE = SizeClass(REQUEST_BYTES, 4 * REQUEST_BYTES, Budget(8 * 1024 * 1024, 0.05, at_once=2))
COSTLY_REVIEW = Budget(64 * 1024 * 1024, 5, at_once=2)


def size_class(body_bytes: int) -> SizeClass:
    return ORDINARY if body_bytes <= ORDINARY.body_bytes else LARGE
