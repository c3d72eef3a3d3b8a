"""CrowdGame: yes/no labels for tuples, through crowd-vetted rules."""
