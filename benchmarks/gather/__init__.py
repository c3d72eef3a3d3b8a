"""The gather job: quality and speed."""
