"""Benchmarks, by job or concern. Each runs as `python -m benchmarks.FOLDER.NAME`."""
