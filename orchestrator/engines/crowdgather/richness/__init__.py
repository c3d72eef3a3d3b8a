"""Species richness estimation: how many entities are still unseen, and where."""
