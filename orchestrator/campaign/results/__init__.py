"""Reads the status, the exports and the report out of a campaign's books."""
