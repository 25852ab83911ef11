"""gangcheck: an admission webhook and linter for gang-scheduled workloads."""

__version__ = "0.3.0"
