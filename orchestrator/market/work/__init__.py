"""The work on a market: HITs, their documents, who may take them, and the assignments that are taken."""
