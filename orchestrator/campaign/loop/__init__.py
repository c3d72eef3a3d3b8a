"""The tick and its steps."""
