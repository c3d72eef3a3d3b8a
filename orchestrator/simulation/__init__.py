"""Simulated and recorded crowds. Only this package reads ground truth."""
