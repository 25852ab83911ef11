"""Rules on the labels and annotations around a declaration."""
