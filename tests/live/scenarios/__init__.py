"""Situations that were written by hand. Importing a module registers its scenarios."""

from tests.live.scenarios import (  # noqa: F401
    admission,
    files,
    lives,
    mistakes,
    monitor,
    outages,
    placement,
    plan,
    podgroups,
    starts,
    survival,
    training,
    upgrade,
    volumes,
)
