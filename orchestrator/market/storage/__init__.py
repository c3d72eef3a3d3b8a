"""The market's database."""
