"""Kubernetes' own arithmetic and validation. Knows nothing of gangs."""
