"""Status, exports and the HTML report."""
