"""Rules on what a declaration says."""
