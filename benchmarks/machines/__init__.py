"""Machines beside the crowd."""
