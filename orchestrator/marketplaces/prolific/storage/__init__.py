"""Studies and submissions as the campaign's database has them. Nothing here changes anything at Prolific."""
