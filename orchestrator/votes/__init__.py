"""Majority and weighted votes, and worker quality."""
