"""Rules on queues, limits and nodes."""
