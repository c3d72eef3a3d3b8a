"""The market under load."""
