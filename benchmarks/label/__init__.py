"""The label job: quality and speed."""
