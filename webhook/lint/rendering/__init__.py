"""Kustomize overlays and Helm charts: finding them, rendering them, and checking what they render to."""
