"""Approving submissions, paying bonuses, and checking both against Prolific's record."""
