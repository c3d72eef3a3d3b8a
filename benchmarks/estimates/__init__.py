"""Whether the figures hold."""
