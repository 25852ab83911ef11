"""Shapes, text and bounds. Knows nothing of Kubernetes or gangs."""
