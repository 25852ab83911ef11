"""Volcano: PodGroups, the Jobs and annotations that make them, and queues."""
