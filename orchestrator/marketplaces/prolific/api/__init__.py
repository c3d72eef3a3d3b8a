"""Prolific's HTTP API, as typed records."""
