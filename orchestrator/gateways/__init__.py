"""Vendors' replies become typed records here."""
