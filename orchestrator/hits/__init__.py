"""Questions become priced, rendered HITs; submitted forms become answers."""
