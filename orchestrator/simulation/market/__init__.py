"""A dry run's market, and the simulated workers who post its forms."""
