"""Before paying: write a campaign, check it, see its HITs and forecast its result."""
