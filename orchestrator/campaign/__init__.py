"""A campaign: its settings, its books, and the tick that advances it. `api.py` is its face."""
