"""MTurk's requester API."""
