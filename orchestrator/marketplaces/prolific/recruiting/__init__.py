"""Drafting, opening, pausing and stopping the study, and choosing who may join it."""
