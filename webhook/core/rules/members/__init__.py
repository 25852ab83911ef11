"""Rules that compare a declaration with its pods."""
