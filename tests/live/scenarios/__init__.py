"""Situations that were written by hand. Importing a module registers its scenarios."""

from tests.live.scenarios import admission, lives, mistakes, outages, placement, podgroups, starts, survival, volumes  # noqa: F401
