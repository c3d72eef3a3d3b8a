"""The worst case, over a grid of crowds and data."""
