"""Whole campaigns: forecasts, faults, Prolific, and the time that commands take."""
