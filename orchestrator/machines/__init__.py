"""Machines: language models, and files of their labels."""
