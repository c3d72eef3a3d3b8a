"""Participants at our own market: whether they can reach it, who is let in, and what came of each visit."""
