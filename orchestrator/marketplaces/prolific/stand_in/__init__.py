"""A stand-in for Prolific, which has no sandbox: its API, its money, and its participants."""
