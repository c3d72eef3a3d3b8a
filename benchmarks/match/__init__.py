"""The match job: quality and speed."""
