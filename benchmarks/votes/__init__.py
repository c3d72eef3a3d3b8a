"""Votes, flags and the fit of the simulated crowd."""
