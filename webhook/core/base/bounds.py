"""The bounds on input. docs/reference/limits.md states each one."""

from typing import Final, NamedTuple

INT32_MAX: Final = 2**31 - 1
INT64_MAX: Final = 2**63 - 1

ANNOTATION_BYTES: Final = 256 * 1024
TASK_GROUPS: Final = 10_000  # more than fit in an annotation, each with a name and a minMember
NUMBER_CHARACTERS: Final = 100
EXPONENT: Final = 100
NESTING: Final = 100
FINDINGS_PER_RULE: Final = 1000

REQUEST_BYTES: Final = 8 * 1024 * 1024
REQUEST_COLLECTIONS: Final = 500_000

LIVE_DECLARATION_BYTES: Final = 32 * 1024 * 1024  # of all live applications together
LIVE_NAME_CHARACTERS: Final = 253
LIVE_GROUPS: Final = 64  # for each application
ANNOUNCED_IDS: Final = 256
ANNOUNCED_CHARACTERS: Final = 8 * 1024  # of task groups, for each

OWNER_READ_SECONDS: Final = 2  # well inside the 5 s for which the API server waits
OWNER_READS_WAITING: Final = 256
OWNER_CACHE_BYTES: Final = 16 * 1024 * 1024

REREAD_SECONDS: Final = 2
REREADS_WAITING: Final = 4  # namespaces

NOTICES_REMEMBERED: Final = 10_000
EVENTS_WAITING: Final = 1000
EVENTS_WAITING_PER_NAMESPACE: Final = 200
EVENTS_PER_SECOND: Final = 10

FILE_BYTES: Final = 64 * 1024 * 1024
DOCUMENT_NODES: Final = 5_000_000
QUEUE_CONFIG_BYTES: Final = 8 * 1024 * 1024
ALIAS_RATIO: Final = 100
ALIASED_NODES: Final = 500_000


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
ORDINARY: Final = SizeClass(256 * 1024, 16 * 1024 * 1024, Budget(8 * 1024 * 1024, 0.05, at_once=8))
LARGE: Final = SizeClass(REQUEST_BYTES, 4 * REQUEST_BYTES, Budget(8 * 1024 * 1024, 0.05, at_once=2))
COSTLY_REVIEW: Final = Budget(64 * 1024 * 1024, 5, at_once=2)


def size_class(body_bytes: int) -> SizeClass:
    return ORDINARY if body_bytes <= ORDINARY.body_bytes else LARGE
