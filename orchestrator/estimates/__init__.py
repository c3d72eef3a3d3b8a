"""Figures with intervals. No network, database, clock or ground truth."""
