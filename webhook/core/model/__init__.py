"""The records that kinds make and rules read."""
