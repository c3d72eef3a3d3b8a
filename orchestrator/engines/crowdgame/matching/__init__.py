"""CrowdGame's tuples when they are pairs of records."""
