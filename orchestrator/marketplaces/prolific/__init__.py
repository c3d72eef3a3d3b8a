"""Recruiting and paying through Prolific. A slot is a place in a study, and a submission is one HIT."""
