"""CrowdGame's tuples when they are rows of text."""
