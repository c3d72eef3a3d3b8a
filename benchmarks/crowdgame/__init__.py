"""CrowdGame as published."""
