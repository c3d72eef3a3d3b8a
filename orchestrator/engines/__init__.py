"""Answers in, questions out. No network, database, clock or ground truth."""
