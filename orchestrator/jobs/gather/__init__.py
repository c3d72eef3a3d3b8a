"""Collect the entities of a kind."""
