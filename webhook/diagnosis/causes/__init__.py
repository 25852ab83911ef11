"""The table of causes, and the records that a diagnosis consists of."""
