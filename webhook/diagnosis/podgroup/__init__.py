"""Gangs that a PodGroup holds together: on Volcano, coscheduling and Kubernetes itself."""
