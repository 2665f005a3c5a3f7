"""The replicator approximation of a whole scenario."""
