"""One moment of a cluster, and the ways to look things up in it."""
