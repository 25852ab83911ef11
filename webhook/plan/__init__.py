"""What some files would do to a cluster: whether their gangs would start, and what their settings would break."""
