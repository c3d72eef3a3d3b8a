"""The tools that users would pick instead. Each `run_` script runs in an environment of its own."""
